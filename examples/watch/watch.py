#!/usr/bin/env python3
"""Prints a merged view as JSON, now and on every change.

KEELSON_URL=http://127.0.0.1:7091 KEELSON_TOKEN=... ./watch.py shop/base,prod
"""

import json
import os
import random
import sys
import time
from collections.abc import Iterator
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen


def watch(url: str, token: str, view: str) -> Iterator[object]:
    """Yields the view's values. It outlasts an outage, and raises PermissionError if it is refused."""
    query = {"view": view, "wait": "30s"}
    while True:
        request = Request(f"{url}/v1/watch?{urlencode(query)}")
        if token:
            request.add_unredirected_header("Authorization", f"Bearer {token}")
        try:
            with urlopen(request, timeout=40) as reply:
                update = json.load(reply)
        except (OSError, HTTPException, ValueError) as failure:
            reason = failure.read().decode() if isinstance(failure, HTTPError) else ""
            if isinstance(failure, HTTPError) and failure.code in (400, 401, 403):
                raise PermissionError(reason) from None
            print(reason or failure, file=sys.stderr)
            time.sleep(random.uniform(0.5, 1.5))
            continue
        query["after"] = str(update["revision"])
        for change in update["changes"]:
            if "values" in change:
                yield change["values"]
            else:
                print(change["error"], file=sys.stderr)


if __name__ == "__main__":
    server = os.environ.get("KEELSON_URL", "http://127.0.0.1:7091")
    for values in watch(server, os.environ.get("KEELSON_TOKEN", ""), sys.argv[1]):
        print(json.dumps(values, ensure_ascii=False, separators=(",", ":")), flush=True)
