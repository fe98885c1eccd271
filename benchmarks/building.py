"""A whole InfoTabS build beside plain scripts. The graph is compiled, and no vector is cached."""

import json
import sys
import tempfile
from pathlib import Path

import relgrid
from benchmarks import linking
from benchmarks.common import CONCEPTNET, INFOTABS, WORK, alone, command, measured, show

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


def build(folder, *flags):
    """(seconds, sentences)."""
    sources = ["--conceptnet", CONCEPTNET, "--cache", folder / "cache", *flags]
    command("explain", "dog", "animal", *sources)
    done = command("build", INFOTABS, "--out", folder / "out", *sources)
    print(done.printed.splitlines()[-2])
    return done.seconds, relgrid.open(folder / "out").store.vector_texts.to_pylist()


def beside_encoding():
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        ours, sentences = build(Path(folder))
        (path := Path(folder, "sentences.json")).write_text(json.dumps(sentences))
        theirs = measured([sys.executable, "-c", ONLY_ENCODE, path]).seconds
    show(f"relgrid build: {len(sentences):,} sentences", f"{ours:.1f} s")
    show("a process that only runs encode() on them", f"{theirs:.1f} s")
    show("speed", f"{theirs / ours:.1f}x", ">= 3x")


def beside_a_script():
    alone(linking.prepare)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        ours, sentences = build(Path(folder), "--method", "paper")
    script = measured([sys.executable, "-c", SCRIPT])
    show(f"relgrid build --method paper: {len(sentences):,} sentences", f"{ours:.1f} s")
    show(f"dict, loop and encode(): {int(script.printed):,} sentences", f"{script.seconds:.1f} s")
    show("speed", f"{script.seconds / ours:.1f}x", ">= 5x")


def main():
    WORK.mkdir(parents=True, exist_ok=True)
    beside_encoding()
    beside_a_script()
