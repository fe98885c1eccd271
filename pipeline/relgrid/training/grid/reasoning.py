"""InfoTabS's reasoning types, matched to a bundle's pairs."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from relgrid.bundle.reader import Bundle
from relgrid.errors import RelgridError
from relgrid.inputs.formats.layout import Layout, cell_text
from relgrid.inputs.formats.records import read_records
from relgrid.inputs.splits import find_splits
from relgrid.inputs.tables.table import tidy

_LAYOUT = Layout(
    {
        "hypothesis": ("hypothesis",),
        "types": ("consensus", "types", "reasoning"),
        "table": ("table_id",),
    },
    required=("hypothesis", "types"),
    remedy="Name the columns hypothesis and types.",
)
log = logging.getLogger("relgrid")


def reasoning_types(locations: Sequence[str], bundle: Bundle) -> pd.DataFrame:
    """Return a row of split, id and type for each of a pair's types. A file's name is its split."""
    found: list[tuple[str, str, str]] = []
    for split, paths in find_splits(locations, _LAYOUT).items():
        pairs = defaultdict(list)
        for example in bundle.get(split, ()):
            table = cell_text((example.extra or {}).get("table_id"))
            pairs[_tidy(example.hypothesis)].append((_tidy(table), example.id))
        for path in paths:
            found += [(split, id, kind) for id, kind in _match(path, pairs)]
    if not found:
        raise RelgridError(
            f"No pair of {', '.join(locations)} is in the bundle. Name each file after its split, "
            "or pass it as SPLIT=PATH."
        )
    return pd.DataFrame(dict.fromkeys(found).keys(), columns=["split", "id", "type"])


def _match(path: Path, pairs: dict[str, list[tuple[str, str]]]) -> list[tuple[str, str]]:
    found, strays = [], 0
    for _, cells, *_ in read_records(path, _LAYOUT):
        table, kinds = _tidy(cell_text(cells.get("table"))), cells["types"]
        same_text = pairs.get(_tidy(cell_text(cells["hypothesis"])), ())
        ids = [id for own, id in same_text if own == table or not (own and table)]
        kinds = kinds if isinstance(kinds, list) else re.split("[,;]", cell_text(kinds) or "")
        found += [(id, _tidy(str(kind))) for id in ids for kind in kinds if str(kind).strip()]
        strays += not ids
    if strays:
        log.warning("%d rows of %s match no pair of the bundle.", strays, path)
    return found


def _tidy(text: str | None) -> str:
    return tidy(unicodedata.normalize("NFC", text or ""))
