"""Make the table of usage: `python -m relgrid.verbalize.usage_export wordnet.zip`.

WordNet does not say which nouns are counted. Its definitions and examples show it for common words,
and the topic of the first sense decides for the rest.
"""

import re
import sys
import zipfile
from collections import Counter, defaultdict
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from relgrid.text.terms import fold
from relgrid.verbalize.usage import FILE, Usage

_FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_PARTS = dict(zip("12345", "nvara", strict=True))
_UNCOUNTED_TOPICS = {4, 7, 9, 12, 13, 16, 19, 22, 24, 26, 27}
"""Acts, attributes, cognition, feelings, food, motives, phenomena, processes, relations, states and
substances."""
_COUNTED_TOPICS = {5, 18}
"""Animals and people."""
_ENDS_A_PHRASE = (
    r"(?=[;,\")]| *$| (?:of|in|that|who|with|for|to|or|and|on|is|was|are|by|from|at|as)\b)"
)
_BEFORE_A_BARE_NOUN = {"of", "in", "with", "for", "by", "from", "on", "into", "some", "much", "no"}
_OF_A_DRUG = re.compile(r"\(trade names?|^an? (\S+ ){0,3}(drug|antibiotic)\b.* (treat|used)")
_ENOUGH = 4
_MASSES = {"salt", "pepper", "sugar", "oil", "wine", "beer", "cheese", "meat", "fabric", "paint"}
"""Definitions speak of their kinds, as in "a salt of sodium"."""
_ONE_OF_A_KIND = {"sun", "moon", "earth", "sky", "world", "universe", "internet", "ground"}


class _Sense(NamedTuple):
    uses: int
    rank: int
    part: str
    topic: int
    spelling: str
    is_drug: bool


def export(archive: zipfile.ZipFile) -> pa.Table:
    def lines(name: str) -> list[str]:
        return [n for n in archive.read(f"wordnet/{name}").decode().splitlines() if n[0] != " "]

    words, glosses = {}, {}
    for part, name in _FILES.items():
        for line in lines(f"data.{name}"):
            fields = line.split()
            lemmas = fields[4 : 4 + 2 * int(fields[3], 16) : 2]
            words[part, fields[0]] = [re.sub(r"\(\w+\)$", "", lemma) for lemma in lemmas]
            glosses[part, fields[0]] = line.partition("| ")[2]
    senses = defaultdict(list)
    for line in lines("index.sense"):
        key, offset, rank, uses = line.split()
        lemma, code = key.split("%")
        part = _PARTS[code[0]]
        spelling = max(word for word in words[part, offset] if word.lower() == lemma)
        is_drug = bool(_OF_A_DRUG.search(glosses[part, offset])) and len(lemma) > 6
        sense = _Sense(
            int(uses), int(rank), part, int(code[2:4]), spelling.replace("_", " "), is_drug
        )
        senses[fold(lemma)].append(sense)
    seen = _words_before("\n".join(glosses.values()))
    rows = [{"term": term} | _usage(term, senses[term], seen)._asdict() for term in sorted(senses)]
    return pa.Table.from_pylist(rows)


def _words_before(text: str) -> dict[str, Counter[str]]:
    """Return which words stand before each word or two that end a noun phrase."""
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for phrase in (r"\w+", r"\w+ \w+"):
        for before, words in re.findall(rf"\b(\w+) (?=({phrase}){_ENDS_A_PHRASE})", text, re.M):
            seen[words][before.lower()] += 1
    return seen


def _usage(term: str, senses: list[_Sense], seen: dict[str, Counter[str]]) -> Usage:
    uses: Counter[str] = Counter()
    for sense in senses:
        uses[sense.part] += 100 * sense.uses + 1
    parts = sorted(uses, key=lambda part: (-uses[part], "nvar".index(part)))
    senses = sorted(senses, key=lambda sense: (parts.index(sense.part), sense.rank))
    first = senses[0]
    name = next((s.spelling for s in senses if s.spelling != s.spelling.lower()), "")
    noun = next((sense for sense in senses if sense.part == "n"), None)
    return Usage(
        "".join(parts),
        "" if first.spelling == term else first.spelling,
        name,
        _article(noun, seen) if noun else "",
        first.topic,
        sum(sense.uses for sense in senses),
    )


def _article(noun: _Sense, seen: dict[str, Counter[str]]) -> str:
    word, nothing = noun.spelling, Counter[str]()
    before = seen.get(word, nothing)
    indefinite = before["a"] + before["an"]
    bare = sum(before[other] for other in _BEFORE_A_BARE_NOUN)
    if word in _ONE_OF_A_KIND:
        return "the"
    if word in _MASSES or (noun.is_drug and not word.endswith(("er", "or", "ant", "ic"))):
        return ""
    if word != word.lower() and not word.split()[-1].islower():
        if indefinite > max(bare, before["the"]):
            return "a"
        return "the" if before["the"] > bare else ""
    if word.endswith("s") and not word.endswith(("ss", "us", "is", "as")) and not indefinite:
        return ""
    plurals = seen.get(f"{word}s", nothing).total()
    if indefinite and plurals > max(_ENOUGH, 0.35 * before.total()) and noun.topic not in (13, 27):
        return "a"
    if indefinite + bare < _ENOUGH and " " in word:
        return _article(noun._replace(spelling=word.split(" of ")[0].split()[-1]), seen)
    if indefinite + bare >= _ENOUGH and not (noun.topic in _COUNTED_TOPICS and indefinite):
        return "a" if indefinite > 0.6 * bare else ""
    if indefinite or (word + "s" in seen and noun.topic != 27 and not bare):
        return "a"
    return "" if noun.topic in _UNCOUNTED_TOPICS or word.endswith(("ing", "wear", "ware")) else "a"


if __name__ == "__main__":
    with zipfile.ZipFile(sys.argv[1]) as wordnet:
        pq.write_table(
            export(wordnet),
            FILE,
            compression="zstd",
            compression_level=15,
            use_dictionary=["parts", "article", "topic", "uses"],
            column_encoding=dict.fromkeys(("term", "spelling", "name"), "DELTA_BYTE_ARRAY"),
        )
