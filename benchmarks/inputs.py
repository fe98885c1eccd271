"""Inputs of several sizes and shapes. Each function writes one, and returns its settings.

The first sentence of its docstring heads its column in a table.
"""

import csv
import json
import random
import shutil
import tarfile

import pyarrow.parquet as pq

from benchmarks import dump
from benchmarks.common import CONCEPTNET, DATA, INFOTABS, ROOT, alone
from benchmarks.substitutions import sick
from relgrid.inputs.formats.prose import read_sentences, text_files
from relgrid.sources.wordnet import BUILT_IN

LABELS = ("entailment", "neutral", "contradiction")


def ten_pairs(folder):
    """10 pairs."""
    demo = ROOT / "examples" / "demo"
    shutil.copytree(demo / "tables", folder / "tables")
    for split, count in (("train", 7), ("dev", 3)):
        lines = (demo / f"{split}.csv").read_text().splitlines(keepends=True)
        (folder / f"{split}.csv").write_text("".join(lines[: 1 + count]))
    return _settings(folder)


def snli(_folder):
    """SNLI, 21,024 pairs."""
    return _settings(DATA / "snli")


def infotabs(_folder):
    """InfoTabS, 23,738 pairs."""
    return _settings(INFOTABS)


def sick_sample(folder):
    """SICK, 500 pairs and 250 of dev."""
    sick("train").sample(500, random_state=0).to_csv(folder / "train.csv", index=False)
    sick("trial")[:250].to_csv(folder / "dev.csv", index=False)
    return _settings(folder)


def ontology(_folder):
    """HealthVer, with an ontology."""
    return _settings(DATA / "healthver") | {"triples": [str(DATA / "graphs/hpo/hp.obo.gz")]}


def questions(_folder):
    """ARC-Easy's 570 dev questions, with facts."""
    facts = [str(DATA / "openbookqa" / "openbook.txt")]
    return _settings(DATA / "arc" / "ARC-Easy-Dev.jsonl") | {"facts": facts}


def few_probes(folder):
    """3 hypotheses, 1 book, 50 probes, 10 known pairs."""
    bats = DATA / "probing" / "BATS_3.0" / "3_Encyclopedic_semantics"
    books, probes = DATA / "books" / "carroll-alice.txt.gz", bats / "E01 [country - capital].txt"
    return _research(folder, 3, books, probes, 10)


def many_probes(folder):
    """50 hypotheses, 7 books, 765 probes, 30 known pairs."""
    with tarfile.open(DATA / "probing" / "lama.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    probes = next(folder.rglob("place_of_death_test.jsonl"))
    return _research(folder, 50, DATA / "books", probes, 30)


def _research(folder, hypotheses, books, probes, induced):
    sick("trial").drop_duplicates("hypothesis")[:hypotheses].to_csv(folder / "dev.csv", index=False)
    paths = {"pairs": folder / "dev.csv", "books": books, "probes": probes}
    return {name: str(path) for name, path in paths.items()} | {"induced": induced}


def infotabs_times_ten(folder):
    """InfoTabS ten times. Each further copy sets the hypotheses against other tables."""
    deal = random.Random(0)
    (folder / "tables").symlink_to(INFOTABS / "tables")
    for path in (INFOTABS / "maindata").iterdir():
        with path.open(newline="") as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        dealt = [row | {"table_id": deal.choice(rows)["table_id"]} for row in rows * 9]
        _write(folder / f"{path.stem}.jsonl", rows + dealt)
    return _settings(folder)


def long_premises(folder):
    """2,000 premises of 40 sentences. Each has about 800 words, and the next sentence."""
    books = text_files([DATA / "books"])
    sentences = [sentence.text for book in books for sentence in read_sentences(book)]
    starts = random.Random(0).sample(range(len(sentences) - 41), 2_000)
    return _labelled(
        folder, [(" ".join(sentences[at : at + 40]), sentences[at + 40]) for at in starts]
    )


def large_vocabulary(folder):
    """50,000 pairs of 20 and 8 words, drawn evenly from all of WordNet."""
    lemmas = pq.read_table(BUILT_IN / "senses.parquet")["lemma"].unique().to_pylist()
    return _drawn(folder, [lemma.replace("_", " ") for lemma in lemmas])


def full_size_graph(folder):
    """A generated dump with ConceptNet's counts, and 50,000 pairs of its terms."""
    if not dump.DUMP.exists():
        alone(dump.generate)
    with dump.igzip.open(dump.DUMP, "rt") as file:
        rows = (line.split("\t") for line, _ in zip(file, range(200_000), strict=False))
        terms = [end.split("/")[3].replace("_", " ") for row in rows for end in row[2:4]]
    return _drawn(folder, terms) | {"conceptnet": str(dump.DUMP)}


def _drawn(folder, terms):
    deal = random.Random(0)
    texts = ([" ".join(deal.choices(terms, k=size)) for size in (20, 8)] for _ in range(50_000))
    return _labelled(folder, list(texts))


def _labelled(folder, pairs):
    rows = [
        {"premise": p, "hypothesis": h, "label": LABELS[n % 3]} for n, (p, h) in enumerate(pairs)
    ]
    _write(folder / "train.jsonl", rows[len(rows) // 10 :])
    _write(folder / "dev.jsonl", rows[: len(rows) // 10])
    return _settings(folder)


def _write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def _settings(folder):
    return {"inputs": str(folder), "conceptnet": str(CONCEPTNET)}
