"""The Engine service of engine.proto, over a Store."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import engine_pb2 as pb
import grpc

from store import Mutation, Store

PAGE_BYTES = 64 << 10


class EngineService:
    """gRPC turns an exception into a failed call, and Keelson shows its text."""

    store: Store

    def Open(self, request: pb.OpenRequest, context: grpc.ServicerContext) -> pb.OpenReply:
        for option in request.options:
            fail(context, "invalid_request", f"engine sqlite has no option {option!r}")
        try:
            self.store = Store(Path(request.dir))
        except sqlite3.DatabaseError as error:
            damaged = error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
            fail(context, "corrupt" if damaged else "unavailable", f"sqlite in {request.dir}: {error}")
        return pb.OpenReply()

    def Get(self, request: pb.GetRequest, _context: grpc.ServicerContext) -> pb.GetReply:
        value = self.store.get(request.bucket, request.key)
        return pb.GetReply(found=value is not None, value=value)

    def Scan(self, request: pb.ScanRequest, _context: grpc.ServicerContext) -> Iterator[pb.ScanReply]:
        page, size = pb.ScanReply(), 0
        with closing(self.store.scan(request.bucket, request.start, request.limit)) as pairs:
            for key, value in pairs:
                page.keys.append(key)
                page.values.append(value)
                size += len(key) + len(value)
                if size >= PAGE_BYTES:
                    yield page
                    page, size = pb.ScanReply(), 0
        yield page

    def Write(self, requests: Iterator[pb.WriteRequest], _context: grpc.ServicerContext) -> Iterator[pb.WriteReply]:
        batch: list[Mutation] = []
        for request in requests:
            batch.extend(mutations(request))
            if not request.more:
                self.store.write(batch)
                batch.clear()
                yield pb.WriteReply()

    def Sync(self, _request: pb.SyncRequest, _context: grpc.ServicerContext) -> pb.SyncReply:
        self.store.sync()
        return pb.SyncReply()

    def Close(self, request: pb.CloseRequest, _context: grpc.ServicerContext) -> pb.CloseReply:
        self.store.close()
        if request.destroy:
            self.store.erase()
        return pb.CloseReply()


def mutations(request: pb.WriteRequest) -> Iterator[Mutation]:
    data, offset = request.data, 0
    columns = zip(request.bucket_indexes, request.key_sizes, request.value_sizes, strict=True)
    for bucket_index, key_size, value_size in columns:
        key_end = offset + key_size
        end = key_end + max(value_size, 0)
        yield Mutation(
            request.buckets[bucket_index], data[offset:key_end], data[key_end:end] if value_size >= 0 else None
        )
        offset = end


def fail(context: grpc.ServicerContext, code: str, message: str) -> None:
    """End the call with one of Keelson's error codes."""
    context.set_trailing_metadata((("keelson-code", code),))
    context.abort(grpc.StatusCode.UNKNOWN, message)
