"""`Linker.examples`: new pairs as a bundle's examples, made in memory by a build's own code."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from relgrid.building.link_step import Premise, link_tables
from relgrid.bundle import schema
from relgrid.bundle.example import Example
from relgrid.bundle.memory import MemoryStore
from relgrid.encoding.stored import ResidentEncoder
from relgrid.errors import RelgridError
from relgrid.linking.links import LinkFinder
from relgrid.linking.spec import LinkSpec
from relgrid.linking.tables import TooManyLinks

NewPair = str | Sequence[Any] | Mapping[str, Any]


def pair_examples(
    finder: LinkFinder,
    encoder: ResidentEncoder | None,
    pairs: Iterable[NewPair],
    language: str,
    worded: Callable[[Any, str], Premise],
) -> list[Example]:
    """Return an example for each pair. `worded` checks a pair, and puts a table in words."""
    if isinstance(pairs, str | Mapping):
        raise TypeError("Pass a list of (premise, hypothesis) pairs, even for one pair.")
    if hasattr(pairs, "columns") and hasattr(pairs, "to_dict"):
        pairs = pairs.to_dict("records")
    rows = []
    for number, pair in enumerate(pairs):
        premise, hypothesis = _sides(pair, finder.settings.single_text, number)
        text, spans = worded(premise, hypothesis)
        texts = {"premise": text, "hypothesis": hypothesis, "premise_rows": spans}
        rows.append({"id": str(number), "language": language, **texts})
    if not rows:
        return []
    used = {
        "language": finder.settings.foreign,
        "premise_rows": any(row["premise_rows"] for row in rows),
    }
    columns = schema.TEXT_COLUMNS | {n: schema.OPTIONAL_COLUMNS[n] for n in used if used[n]}
    try:
        tables, _ = link_tables(finder, pa.Table.from_pylist(rows, pa.schema(columns)))
    except TooManyLinks as error:
        raise RelgridError(f"Pair {error.pair}: {error}") from None
    sentences = tables.pop("sentences")
    if encoder:
        vectors = encoder.vectors_of(sentences["text"].to_pylist())
        embedding = pa.FixedSizeListArray.from_arrays(pa.array(vectors.ravel()), vectors.shape[1])
        tables["vectors"] = sentences.append_column("embedding", embedding)
    about = encoder.about if encoder else None
    spec = LinkSpec({"digest": "", "cache": ""}, finder.settings, [*finder.relations], about, None)
    return MemoryStore(spec.to_entries(), tables).examples()


def _sides(pair: NewPair, single_text: bool, number: int) -> tuple[Any, Any]:
    if single_text:
        text = pair.get("text") if isinstance(pair, Mapping) else pair
        if isinstance(text, str):
            return text, text
        raise TypeError(f"The bundle has single texts, and item {number} is not a string.")
    if isinstance(pair, Mapping):
        if pair.keys() >= {"premise", "hypothesis"}:
            return pair["premise"], pair["hypothesis"]
    elif not isinstance(pair, str) and len(pair) == 2:
        return pair[0], pair[1]
    raise TypeError(f"Item {number} is not a (premise, hypothesis) pair. Pass a list of those.")
