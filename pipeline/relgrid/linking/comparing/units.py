"""The units and currencies of units.csv. A symbol keeps its case; a name may have any, and an s."""

import csv
from pathlib import Path
from typing import NamedTuple

from relgrid.linking.comparing.numbers import any_of

_MONTH = 2_629_800


class Unit(NamedTuple):
    dimension: str
    size: float
    zero: float = 0
    """What it reads where the dimension's base unit reads 0."""

    @property
    def slack(self) -> float:
        """Return the share by which it varies: months and years differ in length."""
        if self.dimension != "duration" or self.size < _MONTH:
            return 0
        return 0.09 if self.size == _MONTH else 0.003


def _read() -> tuple[dict[str, Unit], dict[str, Unit]]:
    symbols: dict[str, Unit] = {}
    names: dict[str, Unit] = {}
    with Path(__file__).with_name("units.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            unit = Unit(row["dimension"], float(row["size"]), 32 if "°F" in row["symbols"] else 0)
            symbols |= {symbol: unit for symbol in row["symbols"].split("|") if symbol}
            names |= {name + s: unit for name in row["names"].split("|") for s in ("", "s")}
    return symbols, names


_SYMBOLS, _NAMES = _read()
UNIT = rf"(?:(?i:{any_of(_NAMES)})|{any_of(_SYMBOLS)})(?![^\W_])"
CURRENCY = any_of(symbol for symbol, unit in _SYMBOLS.items() if unit.dimension.isupper())


def unit_of(text: str) -> Unit:
    """Return the unit that UNIT or CURRENCY matched."""
    return _SYMBOLS.get(text) or _NAMES[text.lower()]
