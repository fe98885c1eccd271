"""Inputs from a loopback server, from fsspec's memory, and from a loopback stand-in for the hub."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import fsspec
import huggingface_hub.constants
import pytest

from relgrid import RelgridError

PAIRS = b"premise,hypothesis,label\nA dog.,An animal.,0\nA cat.,A dog.,1\n"
QUESTION = b'{"goal": "Which?", "sol1": "a dog", "sol2": "a cat"}\n'
COMMIT = "1" * 40
CARD = b"""---
configs:
- config_name: pets
  data_files:
  - split: train
    path: pets/a-*
  - split: validation
    path: [pets/b.csv]
- config_name: other
  data_files: other/**
dataset_info:
- config_name: pets
  features:
  - name: label
    dtype:
      class_label:
        names: {'0': entailment, '1': contradiction}
- config_name: other
---
"""


def labels(split):
    return [example.label for example in split]


def test_a_url_keeps_its_name_and_is_read_again_when_it_changes(build, server):
    server.files["/set/my-dev.csv"] = PAIRS
    assert labels(build(f"{server.url}/set/my-dev.csv")["dev"]) == ["0", "1"]
    server.files["/set/my-dev.csv"] = PAIRS.replace(b"0", b"2")
    assert labels(build({"mine": f"{server.url}/set/my-dev.csv"})["mine"]) == ["2", "1"]


def test_a_fault_names_the_url_without_its_secrets(build, server):
    server.files["/dev.csv?token=hush"] = PAIRS + b"a,b,c,d\n"
    with pytest.raises(RelgridError, match=f"^{server.url}/dev.csv, row 4") as caught:
        build(server.url.replace("//", "//me:hush@") + "/dev.csv?token=hush")
    assert "hush" not in str(caught.value)


def test_a_long_signature_is_no_file_name(build, server):
    server.files[path := "/a.csv?signature=" + "x" * 900] = PAIRS
    assert list(build([server.url + path, f"dev={server.url}{path}"])) == ["a", "dev"]


def test_an_fsspec_folder_or_file_has_its_labels_beside_it(build, tmp_path):
    folder = f"memory://{tmp_path.name}"
    files = {"train.jsonl": QUESTION, "train-labels.lst": b"0\n", "dev.jsonl": QUESTION}
    for name, content in (files | {"dev-labels.lst": b"1\n"}).items():
        fsspec.filesystem("memory").pipe_file(f"{folder}/{name}", content)
    assert labels(build(folder)["dev"]) == ["incorrect", "correct"]
    assert labels(build(f"{folder}/train.jsonl")["train"]) == ["correct", "incorrect"]


class HubHandler(BaseHTTPRequestHandler):
    """Answers as the hub does for the one data set me/set, whose files the server has."""

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        path, files = unquote(urlsplit(self.path).path), self.server.files
        if path.startswith("/api/datasets/me/set/tree/"):
            listed = [
                {"type": "file", "path": name, "size": len(content), "oid": oid(content)}
                for name, content in files.items()
            ]
            body = json.dumps(listed).encode()
        elif path.startswith("/api/datasets/me/set"):
            siblings = [{"rfilename": name} for name in files]
            body = json.dumps({"id": "me/set", "sha": COMMIT, "siblings": siblings}).encode()
        else:
            body = files.get(name := path.partition(f"/resolve/{COMMIT}/")[2])
            self.server.asked.add(name)
        self.send_response(404 if body is None else 200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", f'"{oid(body := body or b"")}"')
        self.send_header("Content-Length", len(body))
        self.end_headers()
        return body


def oid(content):
    return hashlib.sha1(content).hexdigest()


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.files, server.asked, url = {}, set(), f"http://127.0.0.1:{server.server_port}"
        for name, value in {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        }.items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_hub_data_set_has_its_cards_splits_and_label_names(build, hub, monkeypatch):
    names = ("pets/a-1.csv", "pets/a-2.csv", "pets/b.csv", "other/deep/c.csv")
    hub.files = dict.fromkeys(names, PAIRS) | {"README.md": CARD}
    bundle = build("hf://datasets/me/set/pets")
    assert {name: len(split) for name, split in bundle.items()} == {"train": 4, "validation": 2}
    assert labels(bundle["validation"]) == ["entailment", "contradiction"]
    assert "other/deep/c.csv" not in hub.asked
    assert labels(build("hf://datasets/me/set/other")["train"]) == ["0", "1"]
    assert labels(build("hf://datasets/me/set/pets/b.csv")["b"]) == ["entailment", "contradiction"]
    with pytest.raises(RelgridError, match="the configurations pets, other"):
        build("hf://datasets/me/set")
    with pytest.raises(RelgridError, match="Cannot fetch hf://datasets/me/absent"):
        build("hf://datasets/me/absent")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert len(build("hf://datasets/me/set/pets")["train"]) == 4


def test_a_hub_data_set_without_a_card_has_splits_by_name(build, hub):
    hub.files = {"data/train-0.csv": PAIRS, "data/test-0.csv": PAIRS, "set.py": b"raise"}
    assert set(build("hf://datasets/me/set")) == {"train", "test"}
    assert "set.py" not in hub.asked
