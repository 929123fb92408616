"""Reads each file with the named library, and prints a JSON list of their values, with null for one that it refuses."""

import json
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path

import dotenv
import yaml

READERS: dict[str, Callable[[Path], object]] = {
    "dotenv": dotenv.dotenv_values,
    "dotenv-literal": lambda path: dotenv.dotenv_values(path, interpolate=False),
    "yaml": lambda path: yaml.safe_load(path.read_bytes()),
    "json": lambda path: json.loads(path.read_bytes()),
    "toml": lambda path: tomllib.loads(path.read_bytes().decode()),
}


def read(name: str, path: Path) -> object:
    try:
        values = READERS[name](path)
        json.dumps(values, ensure_ascii=False).encode()  # half a surrogate pair is no text
    except (ValueError, yaml.YAMLError):
        return None
    return values


print(json.dumps([read(sys.argv[1], Path(path)) for path in sys.argv[2:]]))
