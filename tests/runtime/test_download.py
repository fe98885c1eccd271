import hashlib
import os
import random
import threading
import time
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from relgrid import RelgridError
from relgrid.runtime.cache import Cache
from relgrid.runtime.download import local_copy
from tests.helpers.servers import free_port

BODY = random.Random(0).randbytes(1_000_000)
SHA256 = hashlib.sha256(BODY).hexdigest()


@pytest.fixture
def fetch(server, tmp_path):
    server.files["/file"] = BODY

    def fetch(url=f"{server.url}/file", refresh=False):
        with local_copy(url, Cache(tmp_path), refresh, "pass a copy") as (path, sha256):
            assert hashlib.sha256(path.read_bytes()).hexdigest() == sha256
            return sha256

    return fetch


def test_a_file_is_downloaded_once(server, fetch):
    assert fetch() == fetch() == SHA256
    assert len(server.requests) == 1


def test_a_dropped_connection_resumes(server, fetch):
    server.faults = ["drop", 503, "drop"]
    assert fetch() == SHA256
    assert server.sent < 1.2 * len(BODY)


def test_a_server_that_ignores_range_starts_over(server, fetch):
    server.faults, server.ranges = ["drop"], False
    assert fetch() == SHA256


@pytest.mark.parametrize("tags", [True, False])
def test_a_file_that_changed_between_attempts_is_not_spliced(server, fetch, tags):
    server.faults, server.tags = ["drop", 404], tags
    with pytest.raises(RelgridError, match="404"):
        fetch()
    server.files["/file"] = BODY[::-1]
    assert fetch() == hashlib.sha256(BODY[::-1]).hexdigest()


def test_a_wrong_digest_is_refused_and_forgotten(server, fetch):
    url = f"{server.url}/file#sha256={SHA256}"
    server.files["/file"] = BODY[:-1]
    with pytest.raises(RelgridError, match=r"corrupt.*pass a copy"):
        fetch(url)
    server.files["/file"] = BODY
    assert fetch(url) == SHA256


def test_an_unreachable_host_is_named_without_the_password(fetch):
    with pytest.raises(RelgridError, match="cannot be reached") as caught:
        fetch(f"http://user:secret@127.0.0.1:{free_port()}/file?token=secret")
    assert "secret" not in str(caught.value)


def test_a_server_without_tags_is_asked_by_a_date_that_has_passed(tmp_path, write):
    sent = []

    class Files(SimpleHTTPRequestHandler):
        def log_request(self, code, size=None):
            sent.append(code)

    def fetch(text, age):
        os.utime(write("file", text), (began - age, began - age))
        with local_copy(f"http://127.0.0.1:{files.server_port}/file", cache, True, "") as (path, _):
            return path.read_text()

    began, cache = time.time(), Cache(tmp_path / "cache")
    with HTTPServer(("127.0.0.1", 0), partial(Files, directory=tmp_path)) as files:
        threading.Thread(target=files.serve_forever, args=(0.01,), daemon=True).start()
        found = [fetch("a", 60), fetch("a", 60), fetch("b", -60), fetch("c", -60)]
        files.shutdown()
    assert (found, sent) == (list("aabc"), [200, 304, 200, 200])
