"""How often OpenBookQA's gold fact is retrieved, and the time for 100,000 facts."""

import random
import tempfile
from pathlib import Path

import relgrid
from benchmarks.common import CACHE, DATA, WORK, alone, show, timed

FOLDER = DATA / "openbookqa"
SPLITS = [FOLDER / f"{split}_complete.jsonl" for split in ("dev", "test")]


def build(inputs, facts, **settings):
    settings = {"conceptnet": "none", "cache": CACHE} | settings
    return relgrid.build(inputs, WORK / "facts", facts=facts, **settings)


def many_facts():
    """Halves of the crowdsourced facts, joined anew."""
    lines = (FOLDER / "crowdsourced-facts.txt").read_text("utf-8").splitlines()
    words, draw, facts = [line.split() for line in lines], random.Random(0), {}
    while len(facts) < 100_000:
        first, second = draw.sample(words, 2)
        facts[" ".join(first[: len(first) // 2] + second[len(second) // 2 :])] = None
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        (path := Path(folder, "facts.txt")).write_text("\n".join(facts), "utf-8")
        cache = Path(folder, "cache")
        return [timed(build, SPLITS, path, cache=cache, top_facts=top)[0] for top in (10, 9)]


def main():
    for search in ("words", "vectors", "both"):
        for name, split in build(SPLITS, FOLDER / "openbook.txt", fact_search=search).items():
            right = [row for row in split if row.label == "correct"]
            found = sum(row.gold_fact in [fact.text for fact in row.facts] for row in right)
            target = ">= 85%" * ((search, name) == ("both", "test"))
            show(
                f"gold fact in the top 10, by {search}: {name}", f"{found / len(right):.1%}", target
            )
    (cold, warm), peak = alone(many_facts)
    show("100,000 facts for 4,000 choices, nothing cached", f"{cold:.1f} s")
    show("the search again, with the vectors cached", f"{warm:.1f} s")
    show("peak memory", f"{peak:.0f} MB")
