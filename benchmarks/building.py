"""A whole InfoTabS build beside its peers. The graph is compiled, and no vector is cached.

python -m benchmarks.building [--peers encode script] [--old FOLDER]
"""

import argparse
import json
import sys
import tempfile
import tomllib
from functools import cache
from pathlib import Path

import relgrid
from benchmarks import linking
from benchmarks.common import CONCEPTNET, INFOTABS, ROOT, WORK, alone, measured

ONLY_ENCODE = """
import json, sys
from sentence_transformers import SentenceTransformer
SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode(json.load(open(sys.argv[1])))
"""
SCRIPT = """
from sentence_transformers import SentenceTransformer
from benchmarks import linking
from relgrid.linking.stopwords import PAPER_STOP_WORDS
from relgrid.verbalize.relations import relation_table

relations, sentences = {r.name: r for r in relation_table()}, set()
for words, others, links in linking.by_dict(linking.read_pairs(), PAPER_STOP_WORDS):
    for i, j, name, forward in links:
        relation, ends = relations[name], (words[i], others[j])
        head, tail = ends if forward else ends[::-1]
        template = relation.forward if forward else relation.backward
        sentences.add(template.format(head=head, tail=tail))
SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode(sorted(sentences))
print(len(sentences))
"""


@cache
def build(*flags, code=ROOT):
    """(the measured process, its sentences), with the release whose sources are in `code`."""
    script = tomllib.loads((code / "pyproject.toml").read_text())["project"]["scripts"]["relgrid"]
    package = script.partition(".")[0]
    line = ["env", f"PYTHONPATH={code}/pipeline:{code}/flows", sys.executable, "-m", package]
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        sources = ["--conceptnet", CONCEPTNET, "--cache", f"{folder}/cache", *flags]
        measured([*line, "explain", "dog", "animal", *sources])
        done = measured([*line, "build", INFOTABS, "--out", f"{folder}/out", *sources])
        return done, relgrid.open(f"{folder}/out").store.vector_texts.to_pylist()


def compare(job, flags, peer, seconds, count):
    done, sentences = build(*flags)
    print(
        f"| {job} | {len(sentences):,} | {done.seconds:.1f} s | {peer} | {count:,} "
        f"| {seconds:.1f} s | {seconds / done.seconds:.1f}x | {done.printed.splitlines()[-2]} |",
        flush=True,
    )


def beside_encoding():
    (path := WORK / "sentences.json").write_text(json.dumps(sentences := build()[1]))
    seconds = measured([sys.executable, "-c", ONLY_ENCODE, path]).seconds
    compare("Default", (), "stock `encode()` and nothing else", seconds, len(sentences))


def beside_a_script():
    alone(linking.prepare)
    done, flags = measured([sys.executable, "-c", SCRIPT]), ("--method", "paper")
    peer = "a dict, a loop and `encode()`"
    compare("`--method paper`", flags, peer, done.seconds, int(done.printed))


PEERS = {"encode": beside_encoding, "script": beside_a_script}


def main(peers=tuple(PEERS), old=None):
    WORK.mkdir(parents=True, exist_ok=True)
    print("| Build | Sentences | Time | Peer | Its sentences | Its time | Speed | Steps |")
    print("|---|---|---|---|---|---|---|---|")
    if old:
        done, sentences = build(code=old.resolve())
        compare("Default", (), "the earlier release", done.seconds, len(sentences))
    for name in peers:
        PEERS[name]()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(argument_default=argparse.SUPPRESS)
    parser.add_argument("--peers", nargs="*", help=" or ".join(PEERS))
    parser.add_argument("--old", type=Path, help="a checkout of an earlier release")
    main(**vars(parser.parse_args()))
