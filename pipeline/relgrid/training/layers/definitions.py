"""A WordNet definition for the key of each table row, its sense chosen by the row's meaning."""

import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from relgrid.arrays import Array
from relgrid.graph.wordnet_tables import WordNet
from relgrid.linking.lemmas import guess_lemmas

_TABLES = ("synsets", "senses", "pointers", "exceptions", "glosses")
_VERBS = r"is|are|includes|ran|amounts? to"
# A bundle keeps a row's sentence and not its key, so these undo `datasets/wording.py`.
_KEYS = [
    re.compile(pattern)
    for pattern in (
        r"(?!The ).*? was (born|built|written|known|made|held|sold|won|[a-z]+ed)\b",
        rf"The (?:number of )?(.+?) of [^a-z].*? (?:{_VERBS}) ",
        r".*? was (born|built|written|known|made|held|sold|won|[a-z]+ed)\b",
        r".*? (died|opened|closed|retired|started|ended|premiered|debuted|stars|also known as)\b",
        rf"The (.+?)(?: of .+?)? (?:{_VERBS}) ",
    )
]


def row_key(sentence: str, style: str) -> str | None:
    if style == "key-value":
        key, colon, _ = sentence.partition(": ")
        return key.lower() if colon else None
    patterns = _KEYS if style == "typed" else _KEYS[1::3]
    return next((found[1].lower() for key in patterns if (found := key.match(sentence))), None)


class Definitions:
    def __init__(self, folder: Path, encode: Callable[[Sequence[str]], Array]) -> None:
        self.folder, self.encode = folder, encode
        wordnet = WordNet(folder)
        self.pos = wordnet.pos
        self.glosses = pq.read_table(folder / "glosses.parquet")["definition"].to_pylist()
        self.synsets: dict[str, list[int]] = defaultdict(list)
        # A key is never a name: the row "born in Germany" is most like the physicist Born.
        for sense in np.flatnonzero(~wordnet.senses.is_name).tolist():
            self.synsets[wordnet.terms[sense]].append(int(wordnet.senses.synset[sense]))
        self.irregular: dict[str, list[tuple[str, int]]] = defaultdict(list)
        forms = pq.read_table(folder / "exceptions.parquet").to_pydict()
        for form, lemma, pos in zip(
            forms["form"], forms["lemma"], wordnet.exceptions().pos.tolist(), strict=True
        ):
            self.irregular[form].append((lemma, pos))
        self.vectors: dict[int, Array] = {}

    def define(self, rows: Sequence[str], style: str) -> list[str | None]:
        """Return, for each row "key, definition.", or None where WordNet has no word of its key."""
        found = [self._senses(row_key(row, style) or "") for row in rows]
        if new := sorted({s for _, senses in found for s in senses} - self.vectors.keys()):
            vectors = self.encode([self.glosses[synset] for synset in new])
            self.vectors.update(
                zip(new, vectors / np.linalg.norm(vectors, axis=1, keepdims=True), strict=True)
            )
        return [
            f"{term}: {self.glosses[max(senses, key=lambda s: self.vectors[s] @ row)]}."
            if senses
            else None
            for (term, senses), row in zip(found, self.encode(rows), strict=True)
        ]

    def save(self, folder: Path) -> None:
        folder.mkdir()
        for name in [*(f"{table}.parquet" for table in _TABLES), "LICENSE"]:
            if (self.folder / name).exists():
                shutil.copyfile(self.folder / name, folder / name)

    def _senses(self, key: str) -> tuple[str, list[int]]:
        """Return the synsets of the whole key, or else of its head: "place" in "place of birth"."""
        words = re.findall(r"[^\W\d_]+", re.sub(r"\(.*?\)", "", key))
        head = re.split(r" (?:of|by|in|on|at|for|as|to|from)\b", " ".join(words))[0].split()
        for term in (" ".join(words), *reversed(head)):
            if senses := list(dict.fromkeys(self._of_every_lemma(term))):
                return term, senses
        return key, []

    def _of_every_lemma(self, term: str) -> Iterable[int]:
        yield from self.synsets.get(term, ())
        start, space, last = term.rpartition(" ")
        for lemma, pos in [*self.irregular.get(last, ()), *guess_lemmas(last)]:
            yield from (s for s in self.synsets.get(start + space + lemma, ()) if self.pos[s] & pos)
