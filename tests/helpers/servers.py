"""A loopback HTTP server that can misbehave."""

import hashlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def page(*triples, following=None):
    """A reply of ConceptNet's web API."""
    found = [
        {
            "start": {"@id": start},
            "rel": {"@id": f"/r/{relation}"},
            "end": {"@id": end},
            "weight": 2,
        }
        for start, relation, end in triples
    ]
    return json.dumps(
        {"edges": found} | ({"view": {"nextPage": following}} if following else {})
    ).encode()


class FileServer(ThreadingHTTPServer):
    """`files` maps a path to bytes or to (status, bytes). Each request takes one of `faults`:
    a status, or "drop" to break off half way."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.faults, self.requests, self.sent = {}, [], [], 0
        self.ranges = self.tags = True
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        server = self.server
        server.requests.append((self.path, dict(self.headers)))
        fault = server.faults.pop(0) if server.faults else None
        found = (fault, b"") if isinstance(fault, int) else server.files.get(self.path, (404, b""))
        status, body = found if isinstance(found, tuple) else (200, found)
        headers = {"ETag": f'"{hashlib.sha256(body).hexdigest()}"'}
        if self.headers["If-None-Match"] == headers["ETag"]:
            status, body = 304, b""
        elif (
            status == 200
            and server.ranges
            and self.headers["Range"]
            and self.headers["If-Range"] in (None, headers["ETag"])
        ):
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
            status, body = 206, body[start:]
        if not server.tags:
            del headers["ETag"]
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        body = body[: len(body) // 2] if fault == "drop" else body
        server.sent += len(body)
        self.wfile.write(body)
