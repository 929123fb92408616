"""Named buckets of ordered bytes, in one SQLite table."""

import sqlite3
from collections.abc import Generator, Iterable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

# Write-ahead logging lets each reader keep its snapshot while the writer goes on.
# SQLite compares BLOBs, and TEXT by default, as bytes.
SETUP = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS pairs (
    bucket TEXT NOT NULL,
    key BLOB NOT NULL,
    value BLOB NOT NULL,
    PRIMARY KEY (bucket, key)
);
"""

# No key is longer than 1,024 bytes.
AFTER_EVERY_KEY = b"\xff" * 1025


class Mutation(NamedTuple):
    bucket: str
    key: bytes
    value: bytes | None  # None deletes the key.


class Store:
    """Each read has a connection of its own. Keelson sends one write or sync at a time."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "keelson.sqlite"
        self.writer = self.connect()
        self.writer.executescript(SETUP)

    def connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self.path, check_same_thread=False)

    def get(self, bucket: str, key: bytes) -> bytes | None:
        with closing(self.connect()) as reader:
            row = reader.execute("SELECT value FROM pairs WHERE bucket = ? AND key = ?", (bucket, key)).fetchone()
        return None if row is None else bytes(row[0])

    def scan(self, bucket: str, start: bytes, limit: bytes) -> Generator[tuple[bytes, bytes], None, None]:
        query = "SELECT key, value FROM pairs WHERE bucket = ? AND key >= ? AND key < ? ORDER BY key"
        with closing(self.connect()) as reader:
            yield from reader.execute(query, (bucket, start, limit or AFTER_EVERY_KEY))

    def write(self, batch: Iterable[Mutation]) -> None:
        with self.writer:
            for mutation in batch:
                if mutation.value is None:
                    self.writer.execute("DELETE FROM pairs WHERE bucket = ? AND key = ?", mutation[:2])
                else:
                    self.writer.execute("INSERT OR REPLACE INTO pairs VALUES (?, ?, ?)", mutation)

    def sync(self) -> None:
        """One commit under FULL flushes the whole log."""
        self.writer.executescript("PRAGMA synchronous = FULL; PRAGMA user_version = 1; PRAGMA synchronous = NORMAL;")

    def close(self) -> None:
        self.writer.close()

    def erase(self) -> None:
        for file in self.path.parent.glob(f"{self.path.name}*"):
            file.unlink(missing_ok=True)
