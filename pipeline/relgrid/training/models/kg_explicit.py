"""KG-Explicit (Neeraja, Gupta and Srikumar, 2021): definitions of a table's keys follow it."""

from collections.abc import Sequence
from pathlib import Path

from relgrid.bundle.example import Example
from relgrid.encoding.encoder import Encoder
from relgrid.errors import RelgridError
from relgrid.runtime.cache import Cache
from relgrid.runtime.hub import find_model
from relgrid.settings.base import cache_root
from relgrid.settings.encoder import EncoderSettings
from relgrid.settings.machine import MachineSettings
from relgrid.sources.wordnet import pull_wordnet
from relgrid.training.layers.blueprint import Blueprint
from relgrid.training.layers.definitions import Definitions
from relgrid.training.models import transformer

WORDNET, ENCODER = "wordnet", "sense-encoder"
REMEDY = "pass a WordNet zip or folder with --wordnet"


class Model(transformer.Model):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        settings, stored = blueprint.settings, blueprint.stored
        if not blueprint.bundle["has_tables"]:
            raise RelgridError(
                "kg-explicit defines the keys of tables, and this bundle's premises are plain "
                "text. Choose another --model."
            )
        if settings.wordnet.lower() in ("builtin", "none"):
            raise RelgridError(
                f"--wordnet {settings.wordnet} has no definitions. Leave it out, or {REMEDY}."
            )
        name = str(stored / ENCODER) if stored else settings.sense_encoder
        source = find_model(name, None, "--sense-encoder")
        cache = Cache(cache_root(settings.cache))
        tables = (
            stored / WORDNET
            if stored
            else pull_wordnet(settings.wordnet, cache, remedy=REMEDY).tables
        )
        # In float32, so that a row gets the same sense on any machine.
        machine = settings.part(MachineSettings) | {"precision": "float32"}
        del machine["cache"]
        self.encoder = Encoder(source, EncoderSettings(**machine))
        self.definitions = Definitions(tables, self.encoder.encode)
        self.style = blueprint.bundle["linker"]["table_style"]
        self.known: dict[str, str | None] = {}

    def premises(self, examples: Sequence[Example]) -> list[str]:
        tables = [
            [example.premise[row["start"] : row["end"]] for row in example.premise_rows or ()]
            for example in examples
        ]
        if new := sorted({row for rows in tables for row in rows} - self.known.keys()):
            self.known.update(zip(new, self.definitions.define(new, self.style), strict=True))
        return [
            " ".join([example.premise, *filter(None, dict.fromkeys(map(self.known.get, rows)))])
            for example, rows in zip(examples, tables, strict=True)
        ]

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.definitions.save(folder / WORDNET)
        self.encoder.stock.save(str(folder / ENCODER), create_model_card=False)
