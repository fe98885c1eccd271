"""The nodes of the user's graphs that are more than a folded word, and their names.

An id is such an entity, and so is a name that folding would spoil: C++, IL-6, WHO.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relgrid.arrays import Array, Columns, best_of_each, number_items, stack
from relgrid.graph.own_graphs import Labels, OwnGraphs, matches
from relgrid.graph.spellings import MAX_PHRASE_WORDS
from relgrid.sources.graph_writer import BATCH, DESCRIPTION, NAME
from relgrid.text.ids import combine_ids, text_ids
from relgrid.text.languages import prefix
from relgrid.text.terms import as_term

IsCommon = Callable[[str], bool]
"""Whether a lower-case word is an ordinary word of English."""

_WORDS = r"^(/c/.*|[\pL\pM\pN\s\pZ_'’‐‑\x{200c}\x{200d}-]+|\d[\d.,]*)$"
_CODE = r"\p{Lu}.*\d|\pL-\d|\d-\pL|\w-( |$)|\s-|\p{Lu}{2}-|-\p{Lu}{2}"
_LONG = rf"^([\pL\pN]+[^\pL\pN]+){{{MAX_PHRASE_WORDS}}}."
_CAPITALS = r"^\p{Lu}+$"
_TITLE = r"^The \p{Lu}\pL*$"
_OPAQUE = r"(^|[:/#])([A-Za-z]?\d*|[^:/#]*\d{4}[^:/#]*|[^\pL]*|[0-9a-f-]{32,36})$|^/[mg]/"


class Names(Columns):
    """Entity n is the first row, with its preferred name or none. Its other names follow all."""

    node: Array
    kind: Array
    language: Array
    source: Array
    id: Array
    """A hash that is the same in every graph with this node."""


@dataclass(frozen=True)
class Entities:
    of_key: Array
    """The entity of each of `OwnGraphs.keys`, or -1."""
    names: Names
    texts: pa.Array
    """Beside `names`. A foreign name has its language's prefix."""
    ids: pa.Array
    descriptions: pa.Array
    """For each entity, or ""."""

    @property
    def is_named(self) -> Array:
        return pc.binary_length(self.texts[: len(self.ids)]).to_numpy() > 0


def find_entities(own: OwnGraphs, is_common: IsCommon) -> Entities:
    of_key = np.full(len(own.keys), -1, np.int32)
    with_id = (own.is_id & own.is_used).nonzero()[0]
    of_key[with_id] = np.arange(len(with_id))
    written = _as_written(own, is_common)
    spellings = own.keys.take(written).to_pylist()
    # COVID-19 and Covid-19 are one node, and CAT and Cat are two.
    identities, place = number_items([s if s.isalpha() else s.casefold() for s in spellings])
    of_key[written] = len(with_id) + place
    ids = _joined(own.keys.take(with_id), [""] * len(identities))
    hashes = np.concatenate([_hashes(ids[: len(with_id)]), text_ids(identities)])
    hashes = combine_ids(hashes, hashes)

    is_labelled = np.zeros(len(own.keys), bool)
    is_labelled[own.labels.key[own.labels.kind < DESCRIPTION]] = True
    bare = with_id[~is_labelled[with_id]]
    bare = bare[~matches(own.keys.take(bare), _OPAQUE)]
    texts = _joined(own.texts, [*spellings, *map(_local_name, own.keys.take(bare).to_pylist()), ""])
    made = Labels(key=np.concatenate([written, bare]).astype(np.int32))
    made.row = np.arange(len(own.texts), len(texts) - 1, dtype=np.int32)
    made = made.plus(kind=np.int8(NAME), language=np.int8(0), source=np.uint8(min(own.edges)))
    labels = stack([own.labels, made])
    labels.key = of_key[labels.key]
    labels = labels.where((labels.key >= 0) & (labels.language >= 0))

    descriptions = _best(labels.where(labels.kind == DESCRIPTION), len(ids), len(texts) - 1)
    labels = labels.where(labels.kind < DESCRIPTION)
    preferred = _best(labels, len(ids), len(texts) - 1)
    labels = stack([preferred, labels.where(labels.row != preferred.row[labels.key])])
    spelled = _with_prefixes(texts.take(labels.row), labels.language, own.languages)
    names = Names({name: labels[name] for name in ("kind", "language", "source")}, node=labels.key)
    names.id = combine_ids(hashes[names.node], _hashes(spelled))
    once = np.sort(np.unique(names.id, return_index=True)[1])
    names = names.take(once)
    names.id[: len(ids)] = hashes
    return Entities(of_key, names, spelled.take(once), ids, texts.take(descriptions.row))


def plain_terms(keys: pa.Array) -> pa.ChunkedArray:
    """Return names as ConceptNet would spell them."""
    unusual = ~matches(keys, r"^([a-z0-9]+|/c/.*)$")
    spelled = pa.array(map(as_term, keys.filter(unusual).to_pylist()), pa.string())
    return pa.chunked_array([pc.replace_with_mask(keys, pa.array(unusual), spelled)])


def _as_written(own: OwnGraphs, is_common: IsCommon) -> Array:
    """Return the keys that are names, and that keep their capitals and symbols."""
    places = (~own.is_id).nonzero()[0]
    names = own.keys.take(places)
    kept = ~matches(names, _WORDS) | (matches(names, f"{_CODE}|{_LONG}") & ~matches(names, "^/c/"))
    titles = matches(names, _TITLE)
    kept[titles] = [not is_common(name[4:].lower()) for name in names.filter(titles).to_pylist()]
    capitals = matches(names, _CAPITALS)
    # Where a table writes even long, ordinary words in capitals, these mark no acronym.
    shouts = not matches(names, r"\p{Ll}").any() and any(
        len(name) > 5 and is_common(name.lower()) for name in names.filter(capitals).to_pylist()
    )
    return places[kept if shouts else kept | capitals]


def _best(labels: Labels, count: int, blank: int) -> Labels:
    """Return a label for each entity: an English name if it has one, and else the row `blank`."""
    rank = labels.kind + np.where(labels.language > 1, np.int8(DESCRIPTION + 1), np.int8(0))
    best = labels.take(best_of_each(labels.key, -rank))
    chosen = Labels({name: np.zeros(count, column.dtype) for name, column in labels.items()})
    chosen.row[:], chosen.key[:] = blank, np.arange(count)
    for name, column in best.items():
        chosen[name][best.key] = column
    return chosen


def _local_name(address: str) -> str:
    """Return the words at the end of an address: "heart attack" for ex:heartAttack."""
    last = unquote(re.split(r"[/#:]", address)[-1]).replace("_", " ")
    return re.sub(r"(?<=[a-z]{2})[A-Z](?=[a-z])", lambda letter: f" {letter[0].lower()}", last)


def _with_prefixes(texts: pa.Array, language: Array, codes: list[str]) -> pa.Array:
    if len(codes) == 2:
        return texts
    starts = pa.array(["", *map(prefix, codes[1:])], pa.large_string()).take(language)
    return pc.binary_join_element_wise(starts, texts, pa.scalar("", pa.large_string()))


def _joined(first: pa.Array, more: list[str]) -> pa.Array:
    return pa.concat_arrays([first.cast(pa.large_string()), pa.array(more, pa.large_string())])


def _hashes(texts: pa.Array) -> Array:
    starts = range(0, len(texts) + 1, BATCH)
    return np.concatenate([text_ids(texts[at : at + BATCH].to_pylist()) for at in starts])
