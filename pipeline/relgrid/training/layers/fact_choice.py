"""Which free-text facts a model reads for each pair."""

import csv
from pathlib import Path

from relgrid.bundle.example import Example
from relgrid.bundle.reader import Bundle
from relgrid.errors import RelgridError
from relgrid.settings.training import ModelSettings

FILE = "facts.txt"


class FactChoice:
    """The gold fact reaches a model only here, and only with --use-facts gold or both."""

    def __init__(self, settings: ModelSettings) -> None:
        self.retrieved = settings.max_facts * (settings.use_facts in ("retrieved", "both"))
        self.gold = settings.use_facts in ("gold", "both")
        self.known: list[str] = []

    def __call__(self, example: Example) -> list[str]:
        gold = [example.gold_fact] if self.gold and example.gold_fact else []
        found = [fact.text for fact in example.facts] if self.retrieved else []
        return gold + [text for text in found if text not in gold][: self.retrieved]

    def candidates(self, bundle: Bundle) -> list[str]:
        """Return every text that it can choose in this bundle."""
        if self.retrieved and not bundle.manifest.get("facts"):
            raise RelgridError(
                "The bundle has no facts. Build it with --facts FILE, or pass --use-facts none."
            )
        self.known = bundle.facts["text"].to_pylist() if self.retrieved else []
        gold = {e.gold_fact for split in bundle.values() for e in split} if self.gold else set()
        if gold == {None}:
            raise RelgridError(
                "The data has no gold facts. Give it a column gold_fact, or train with "
                "--use-facts retrieved."
            )
        return self.known + sorted(filter(None, gold))

    def save(self, folder: Path) -> None:
        """Save the facts, since new pairs must search the same ones."""
        if self.retrieved:
            with (folder / FILE).open("w", newline="", encoding="utf-8") as file:
                csv.writer(file, quoting=csv.QUOTE_ALL).writerows(zip(self.known))
