"""Moto's S3 server on loopback, with connections that can break."""

import logging
import re
import socket
import threading
import uuid

import pytest

SECRET = "dummy/Secret+1234"


class S3Server:
    """`fault(method, path)` may return "drop", "half" (of the body) or a status."""

    def __init__(self):
        from moto.moto_server.werkzeug_app import create_backend_app
        from werkzeug.serving import make_server

        logging.getLogger("werkzeug").setLevel(logging.CRITICAL)
        self.app, self.server = create_backend_app("s3"), make_server("127.0.0.1", 0, self, True)
        self.endpoint = f"http://127.0.0.1:{self.server.server_port}"
        self.fault, self.requests, self.sent = lambda *_: None, [], 0
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def __call__(self, request, respond):
        method, path = request["REQUEST_METHOD"], request["PATH_INFO"]
        self.requests.append((method, path))
        fault = self.fault(method, path)
        if isinstance(fault, int):
            respond(f"{fault} No", [("Content-Length", "0")])
            return
        body = b"" if fault == "drop" else b"".join(self.app(request, respond))
        self.sent += len(body)
        if fault == "half":
            yield body[: len(body) // 2]
        if fault:
            request["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
            raise ConnectionResetError
        yield body

    def fetched(self):
        """Return the Parquet files that were asked for, by their path in the bundle."""
        paths = (path for method, path in self.requests if method == "GET")
        return [re.sub("^/[^/]+/[^/]+/", "", path) for path in paths if path.endswith(".parquet")]


@pytest.fixture(scope="session")
def s3_server():
    server = S3Server()
    yield server
    server.server.shutdown()


@pytest.fixture
def s3(s3_server, monkeypatch, tmp_path):
    """The server, with `url` in a new bucket, a client `fs`, and an empty cache."""
    import s3fs

    environment = {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_ENDPOINT_URL": s3_server.endpoint,
        "AWS_ENDPOINT_URL_S3": s3_server.endpoint,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_MAX_ATTEMPTS": "1",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "NO_PROXY": "127.0.0.1",
        "RELGRID_CACHE": str(tmp_path / "cache"),
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    monkeypatch.setattr("relgrid.runtime.remote.FIRST_PAUSE", 0)
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
    s3_server.fault = lambda *_: None
    s3_server.fs = s3fs.S3FileSystem(use_listings_cache=False)
    s3_server.fs.mkdir(bucket := uuid.uuid4().hex)
    s3_server.url, s3_server.requests, s3_server.sent = f"s3://{bucket}/bundle", [], 0
    return s3_server
