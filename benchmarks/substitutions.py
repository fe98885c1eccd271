"""Pairs that differ in one word, from SICK, MoNLI and BATS."""

import random
import re
from collections import defaultdict
from itertools import permutations
from zlib import crc32

import pandas as pd

from tests.helpers.places import DATA

COLUMNS = ["premise", "hypothesis", "label", "kind"]
SENTENCES_A_WORD_PAIR, PAIRS_A_KIND = 3, 300
LABELS = {
    "synonyms": "entailment",
    "hypernyms": "entailment",
    "antonyms": "contradiction",
    "siblings": "contradiction",
}
"""BATS's pairs are labelled by this rule, and nobody has checked them in their sentences."""
_NEGATION = re.compile(r"\b(no|not|nobody|none|never|without)\b|n't", re.IGNORECASE)


def sick(name):
    frame = pd.read_csv(DATA / "sick" / f"SICK_{name}.txt.gz", sep="\t")
    sides = {"premise": frame.sentence_A, "hypothesis": frame.sentence_B}
    return pd.DataFrame(sides | {"label": frame.entailment_judgment.str.lower()})


def substitutions():
    """Return {"dev": pairs, "test": pairs}. Two words that replace each other are in only one."""
    own = pd.concat(map(sick, ("train", "trial", "test_annotated")))
    monli = pd.read_json(DATA / "monli" / "pmonli.jsonl.gz", lines=True)
    monli = monli[["sentence1", "sentence2", "gold_label"]].set_axis(COLUMNS[:3], axis=1)
    sentences = sorted(s for s in {*own.premise, *monli.premise} if not _NEGATION.search(s))
    made = pd.DataFrame(_from_bats(sentences), columns=COLUMNS)
    pairs = pd.concat([own.assign(kind="SICK"), monli.assign(kind="MoNLI"), made])
    pairs["words"] = list(map(_replaced, pairs.premise, pairs.hypothesis, strict=True))
    pairs = pairs.dropna().drop_duplicates(COLUMNS[:2]).sample(frac=1, random_state=0)
    pairs = pairs.groupby("words").head(2 * SENTENCES_A_WORD_PAIR)
    is_dev = pairs.words.map(lambda words: crc32(words.encode()) % 3 == 0)
    halves = {"dev": pairs[is_dev], "test": pairs[~is_dev]}
    return {name: half.groupby("kind").head(PAIRS_A_KIND)[COLUMNS] for name, half in halves.items()}


def _replaced(premise, hypothesis):
    """Return the two words in which the texts differ, articles apart, or None."""
    first, second = (re.sub(r"\ban\b", "a", t.lower()).split() for t in (premise, hypothesis))
    different = [sorted(pair) for pair in zip(first, second, strict=False) if pair[0] != pair[1]]
    return "/".join(different[0]) if len(first) == len(second) and len(different) == 1 else None


def _bats(*numbers):
    """Return each word of these lexicographic lists with its answers that are single words."""
    folder = DATA / "probing" / "BATS_3.0" / "4_Lexicographic_semantics"
    paths = (next(folder.glob(f"L{number:02}*")) for number in numbers)
    rows = (line.split() for path in paths for line in path.read_text().splitlines())
    return [(row[0], [w for w in row[1].split("/") if w.isalpha()]) for row in rows if row]


def _word_pairs():
    families = defaultdict(list)
    for word, broader in _bats(1, 2):
        families[broader[0]].append(word)

    def both_ways(rows, count):
        return [p for word, others in rows for o in others[:count] for p in ((word, o), (o, word))]

    return {
        "synonyms": both_ways(_bats(8), 2),
        "antonyms": both_ways(_bats(9, 10), 1),
        "hypernyms": [(word, other) for word, others in _bats(1, 2) for other in others[:2]],
        "siblings": [pair for family in families.values() for pair in permutations(family, 2)],
    }


def _from_bats(sentences):
    chance, having = random.Random(0), defaultdict(list)
    for sentence in sentences:
        for word in dict.fromkeys(sentence.split()):
            having[word].append(sentence)
    for kind, word_pairs in _word_pairs().items():
        for old, new in word_pairs:
            usable = [s for s in having[old] if s.split().count(old) == 1 and new not in s]
            for premise in chance.sample(usable, min(len(usable), SENTENCES_A_WORD_PAIR)):
                article = r"\1n" if new[0] in "aeiou" else r"\1"
                replaced = " ".join(new if word == old else word for word in premise.split())
                hypothesis = re.sub(rf"\b([Aa])n?(?= {new}\b)", article, replaced)
                yield premise, hypothesis, LABELS[kind], kind
