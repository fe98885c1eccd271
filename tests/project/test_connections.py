"""Which hosts a build talks to. Python reports each look-up and connection to an audit hook."""

import subprocess
import sys

import pytest

from tests.helpers.corpus import MINI, write_corpus

pytestmark = pytest.mark.slow

WATCHED = """
import sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        print("CONNECT", *arguments[1][:2], file=sys.stderr)
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        print("LOOKUP", arguments[0], file=sys.stderr)
sys.addaudithook(watch)
from relgrid_cli.app import main
main()
"""


def contacts(*arguments):
    command = [sys.executable, "-c", WATCHED, "build", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    lines = done.stderr.splitlines()
    return {line for line in lines if line.startswith(("CONNECT", "LOOKUP"))}


def test_a_build_calls_its_source_alone_and_then_nobody(server, tmp_path, demo_path):
    """The demo has put the model on this machine."""
    *flags, graph = write_corpus(tmp_path / "data", pairs=20)
    server.files["/graph.csv"] = graph.read_bytes()
    flags += [f"{server.url}/graph.csv", "--cache", tmp_path / "cache"]
    first = contacts(*flags, "--encoder", "none", "--out", tmp_path / "out")
    assert first == {"LOOKUP 127.0.0.1", f"CONNECT 127.0.0.1 {server.server_port}"}
    assert contacts(*flags, "--encoder", MINI, "--out", tmp_path / "out") == set()
