"""Which kind of data set a header shows, and so which column takes which role."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, count, islice, takewhile
from pathlib import Path
from string import ascii_lowercase

from relgrid.errors import RelgridError, row_error
from relgrid.inputs import headerless
from relgrid.inputs.formats.layout import (
    HEADER_WITHIN,
    Header,
    Layout,
    MissingColumn,
    Row,
    is_among,
    name_key,
)
from relgrid.inputs.kinds import COMMON, KINDS, LISTED_CHOICES, PAIR, Kind
from relgrid.inputs.questions import choice_role
from relgrid.settings.reading import ReadSettings

_REMEDY = (
    "Name yours, by name or by position from 1: --premise-column and --hypothesis-column, "
    "--premise-column and --choice-columns, or --text-column; and --label-column or --id-column."
)
_KNOWN_KEYS = {
    name_key(name)
    for kind in KINDS
    for name in chain(*kind.required.values(), *kind.optional.values(), *COMMON.values())
    if len(name) > 1
}
_MAX_REMEMBERED = 256


@dataclass(frozen=True)
class PairLayout(Layout):
    """Takes the first of `kinds` that a header has the columns for."""

    kinds: Sequence[Kind] = KINDS
    chosen: Mapping[str, str] = field(default_factory=dict)
    """By role, the name or position that the user gave."""
    likely: Mapping[str, str] = field(default_factory=dict)
    """The same for a run's training data. They are tried before the usual names."""
    not_labels: Collection[str] = ()
    header: str = "auto"

    def match(self, header: Sequence[str]) -> dict[str, int]:
        return self._fit(header)[1]

    def missing(self, header: Sequence[str]) -> list[str]:
        rank, places = self._fit(header)
        needed = self.required if rank == len(self.kinds) else {"id"} & self.chosen.keys()
        return [role for role in needed if role not in places]

    def distance(self, header: Sequence[str]) -> tuple[int, ...]:
        return *super().distance(header), self._fit(header)[0]

    def find_header(self, rows: Iterable[Sequence[str]]) -> tuple[int, Sequence[str]]:
        """Return the header. A row of data is none, though a cell of it says "review"."""

        def may_be_header(number: int, row: Sequence[str]) -> bool:
            if number:
                return headerless.could_be_names(row) or self._is_pair(row)
            return self.header == "yes" or not headerless.has_statement(row) or self._is_pair(row)

        top = enumerate(islice(rows, HEADER_WITHIN))
        return super().find_header(row if may_be_header(n, row) else [] for n, row in top)

    def needs_content(self, header: Sequence[str]) -> bool:
        if self.header == "no" or headerless.positions(self.chosen):
            return True
        return self.header == "auto" and not self.chosen and bool(self.missing(header))

    def bind_by_content(self, path: Path, rows: Sequence[Row]) -> tuple[int, Header]:
        if not (rows := headerless.without_titles(rows)):
            raise MissingColumn(f"{path} has no pairs: it is empty. Add some, or leave it out.")
        (number, first), cells = rows[0], [row for _, row in rows]
        is_numbered = headerless.numbers_columns(first) and len(rows) > 1
        are_outside = any(p >= len(first) for p in headerless.positions(self.chosen).values())
        if (is_numbered or are_outside) and self.header != "no":
            # A number that heads a column is its name, and no position.
            if self.chosen and {*map(name_key, self.chosen.values())} <= {*map(name_key, first)}:
                return number, self.bind(path, number, first)
            if is_numbered:
                return number, self._guess(path, rows[1:])
        has_header = {"yes": True, "no": False}.get(self.header)
        if has_header is None:
            has_header = headerless.starts_with_header(cells, _KNOWN_KEYS)
        if has_header is None and self.chosen:
            raise row_error(
                path, number, f"{headerless.shown(first)} may be a header or data. Pass "
                "--header yes or --header no."
            )  # fmt: skip
        if has_header is False:
            return number - 1, self._guess(path, rows)
        return number, self.bind(path, number, first)

    def _guess(self, path: Path, rows: Sequence[Row]) -> Header:
        (number, first), is_single = rows[0], "text" in self.required
        given = headerless.positions(self.chosen)
        known = given or headerless.fitting(headerless.positions(self.likely), len(first))
        roles = None
        if len(given) == len(self.chosen) and all(p < len(first) for p in given.values()):
            roles = headerless.guess_roles([cells for _, cells in rows], known, is_single)
        if roles is None:
            problem = (
                f"the file has no header, and its {len(first)} column(s) do not show which is "
                f"which: {headerless.shown(first)}. {_REMEDY}"
            )
            raise MissingColumn(*row_error(path, number, problem).args)
        return headerless.header_of(path, roles, len(first))

    def _is_pair(self, header: Sequence[str]) -> bool:
        return not Layout(self.names, self.required, "").missing(header)

    @cached_property
    def _fits(self) -> dict[tuple[str, ...], tuple[int, dict[str, int]]]:
        return {}

    def _fit(self, header: Sequence[str]) -> tuple[int, dict[str, int]]:
        """Return the number of the first kind that fits, and its columns. JSON asks on each row."""
        if (fit := self._fits.get(names := tuple(header))) is None:
            if len(self._fits) > _MAX_REMEMBERED:
                self._fits.clear()
            keys = list(map(name_key, header))
            fits = ((rank, self._places(kind, keys)) for rank, kind in enumerate(self.kinds))
            fit = self._fits[names] = next(
                ((rank, places) for rank, places in fits if places),
                (len(self.kinds), super().match(header)),
            )
        return fit

    def _places(self, kind: Kind, keys: list[str]) -> dict[str, int] | None:
        names = {**kind.required, **COMMON, **kind.optional}
        names["label"] = tuple(n for n in names["label"] if not is_among(n, (*self.not_labels,)))
        if "premise" in self.chosen or name_key(self.likely.get("premise", "")) in {*keys} - {""}:
            names.pop("question", None)  # A premise that a user names is the whole premise.
        places: dict[str, int] = {}

        def take(role: str, wanted: Iterable[str]) -> None:
            found = (keys.index(key) for key in map(name_key, wanted) if key in keys)
            if (place := next((p for p in found if p not in places.values()), None)) is not None:
                places.setdefault(role, place)

        positions = headerless.positions(self.chosen)
        for role, name in self.chosen.items():
            take(role, [name])
            if role not in places and positions.get(role, len(keys)) < len(keys):
                places[role] = positions[role]
        for role, name in self.likely.items():
            if role in names and role not in self.chosen:
                take(role, [name])
        for role in [role for role in names if role not in self.chosen]:
            take(role, names[role])
        if kind.series:
            series = next(_series(kind.series, keys, places.values()), [])
            if not series:
                return None
            places |= {choice_role(number): place for number, place in enumerate(series)}
        return places if places.keys() >= kind.required.keys() else None


def pair_layout(
    settings: ReadSettings, trained: ReadSettings | None = None, single_text: bool | None = None
) -> PairLayout:
    """Return the layout for these flags. `trained` has those of a run's training data."""
    chosen, likely = _columns(settings), _columns(trained) if trained else {}
    if texts := _texts(chosen):
        likely = {role: name for role, name in likely.items() if role in COMMON}
    if texts and single_text is None:
        single_text = "text" in texts
    kinds = [
        kind
        for kind in (*_kind_of(likely), *KINDS)
        if single_text in (None, "text" in kind.required) and texts <= kind.required.keys()
    ]
    if choice_role(0) in texts or "choices" in texts:
        kinds = _kind_of(chosen)
    if not kinds or ("text" in texts and len(texts) > 1) or {"hypothesis", "choice A"} <= texts:
        raise RelgridError(
            "Name the columns of a pair, of a question (--choice-columns) or of a single text "
            "(--text-column), and not of several."
        )
    usual = kinds[0].required if single_text or texts - {"premise"} else PAIR.required
    names = {**usual} | {role: (name,) for role, name in chosen.items()}
    required = [*usual, *({"id"} & chosen.keys())]
    return PairLayout(
        names, required, _REMEDY, settings.quotes, settings.sheet, kinds, chosen, likely,
        header=settings.header,
    )  # fmt: skip


def _columns(settings: ReadSettings) -> dict[str, str]:
    """Return the column that the flags give each role."""
    named = {
        role: name
        for role in ("premise", "hypothesis", "text", "label", "id")
        if (name := getattr(settings, f"{role}_column"))
    }
    if is_among(named.get("hypothesis", ""), LISTED_CHOICES):
        named["choices"] = named.pop("hypothesis")
    if len(choices := settings.choice_columns) == 1:
        return named | {"choices": choices[0]}
    return named | {choice_role(number): name for number, name in enumerate(choices)}


def _texts(columns: Mapping[str, str]) -> set[str]:
    return columns.keys() - COMMON.keys()


def _kind_of(columns: Mapping[str, str]) -> list[Kind]:
    """Return the kinds of question whose choices are in these columns, if there are any."""
    choices = {role: (columns[role],) for role in columns if role.startswith("choice")}
    return [
        replace(kind, required={**kind.required, **choices}, series=())
        for kind in KINDS
        if choices and kind.series and len(kind.required) == 1
    ]


def _series(stems: Sequence[str], keys: list[str], taken: Collection[int]) -> Iterator[list[int]]:
    """Yield each run of two or more columns such as sol1, sol2 or answerA, answerB."""
    free = {key for place, key in enumerate(keys) if place not in taken}
    for stem in stems:
        # Bare numbers are what pandas calls columns that have no names.
        for marks in (ascii_lowercase, count(0), count(1)) if stem else (ascii_lowercase,):
            run = list(takewhile(free.__contains__, (name_key(f"{stem}{m}") for m in marks)))
            if len(run) > 1:
                yield list(map(keys.index, run))
