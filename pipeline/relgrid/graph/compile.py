"""Compile the sources' tables into a graph folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from relgrid.arrays import Array, stack
from relgrid.errors import RelgridError
from relgrid.graph import scores, store
from relgrid.graph.foreign import (
    edge_aliases,
    label_spellings,
    loose_spellings,
    number_languages,
    sense_aliases,
    under_asked_codes,
)
from relgrid.graph.neighbours import find_neighbours
from relgrid.graph.own_graphs import Edges, is_own, number_texts
from relgrid.graph.own_part import OwnPart, hierarchy_steps
from relgrid.graph.spellings import index_spellings
from relgrid.graph.tables import (
    ByKey,
    ByTerm,
    Reach,
    Senses,
    Spellings,
    Terms,
)
from relgrid.graph.wordnet_rules import Rules
from relgrid.graph.wordnet_tables import WordNet
from relgrid.runtime.cache import Cache
from relgrid.runtime.digests import digest
from relgrid.sources.omw import WORDS_FILE
from relgrid.sources.source import EDGES_FILE, Source
from relgrid.sources.wordnet import BUILT_IN
from relgrid.text.folding import fold_term
from relgrid.text.ids import text_ids
from relgrid.text.languages import ENGLISH
from relgrid.verbalize.relations import relation_key, relation_table

VERSION = 7
MAX_SOURCES = 60


def compile_graph(
    sources: Sequence[Source],
    method: str,
    hops: int,
    cache: Cache,
    foreign: Sequence[str] = (),
    worded: Sequence[str] = (),
) -> Path:
    """Return the graph's folder. `worded` are the keys of the predicates to leave as they are."""
    if not sources:
        raise RelgridError(
            "There is no graph to link with. Give --conceptnet, --wordnet or --triples."
        )
    if len(sources) > MAX_SOURCES:
        raise RelgridError(f"The limit is {MAX_SOURCES} sources. Join some of the triples files.")
    described = [source.describe() for source in sources]
    key = digest(VERSION, described, method, hops, list(foreign), list(worded))
    return cache.entry(
        "graphs", key, lambda folder: _compile(sources, method, hops, foreign, worded, folder)
    )


def _compile(
    sources: Sequence[Source],
    method: str,
    hops: int,
    foreign: Sequence[str],
    worded: Sequence[str],
    folder: Path,
) -> dict[str, Any]:
    wide = method == "wide"
    mine = {number: source for number, source in enumerate(sources) if is_own(source)}
    edges = {
        number: under_asked_codes(
            pq.ParquetFile(source.tables / EDGES_FILE, read_dictionary=["relation"]).read(), foreign
        )
        for number, source in enumerate(sources)
        if number not in mine and (source.tables / EDGES_FILE).exists()
    }
    words = [n for n, source in enumerate(sources) if (source.tables / WORDS_FILE).exists()]
    wordnet_at = next((n for n in range(len(sources)) if n not in (*mine, *edges, *words)), -1)
    # Without WordNet as a source, the built-in one still tells how words inflect.
    wordnet = WordNet(sources[wordnet_at].tables if wordnet_at >= 0 else BUILT_IN)
    added = {n: wordnet.add_words(sources[n].name, sources[n].tables / WORDS_FILE) for n in words}
    own = OwnPart(mine, foreign, worded, wordnet.is_common) if mine else None
    names = [name for table in edges.values() for name in pc.unique(table["relation"]).to_pylist()]
    names += own.graphs.relations if own else []
    relations = [relation.name for relation in relation_table(sorted(names))]
    relation_number = {relation_key(name): number for number, name in enumerate(relations)}

    columns = [table[side] for table in edges.values() for side in ("head", "tail")]
    lemmas = pa.chunked_array([wordnet.terms if wordnet_at >= 0 else []], pa.string())
    plain = own.words if own else lemmas[:0]
    terms, (*ends, sense_terms, own_terms) = _number_terms([*columns, lemmas, plain])
    word_count = len(terms)
    labels = own.entities.texts.to_pylist() if own and foreign else []
    ids = _save_words(folder, terms, labels, wordnet, wide, foreign)
    counts = {wordnet_at: wordnet.counts}
    counts |= {n: {"nodes": places.stop - places.start, "edges": 0} for n, places in added.items()}
    reach = []
    for (number, table), heads, tails in zip(edges.items(), ends[::2], ends[1::2], strict=True):
        reach.append(_edge_rows(_edges(table, heads, tails, relation_number), number))
        nodes = np.count_nonzero(np.bincount(np.concatenate([heads, tails])))
        counts[number] = {"nodes": int(nodes), "edges": reach[-1].size}
    is_named = np.ones(word_count, bool)
    if own:
        counts |= own.counts()
        own.save(folder, terms, own_terms)
        terms = pa.concat_arrays([terms, own.entities.texts])
        ids = np.concatenate([ids, own.entities.names.id])
        is_named = pc.binary_length(terms).to_numpy() > 0
        numbered = own.edges(word_count, own_terms, relation_number)
        own_reach = [_edge_rows(rows, number) for number, rows in numbered]
        del own
        if wide:
            store.save_by_term(folder, "steps", hierarchy_steps(own_reach, relations), len(terms))
        reach += own_reach
        del own_reach
    count = len(terms)
    store.save_strings(folder, "terms", terms)
    store.save_columns(folder, "terms", Terms(id=ids))
    language = number_languages(terms.to_pylist(), foreign) if foreign else np.zeros(0, np.int16)
    del terms, ids

    itself = np.arange(count, dtype=np.int32)
    senses = [store.narrow(Senses(term=itself, node=itself).plus(pos=store.EDGE, score=1))]
    aliases = []
    if foreign and reach:
        synonym, form_of = map(relations.index, ("Synonym", "FormOf"))
        aliases.append(edge_aliases(stack(reach), language, synonym, form_of))
    if wordnet_at >= 0:
        rules = Rules(wordnet, sense_terms, count, wide)
        senses.append(rules.senses())
        for relation, rows in rules.reach():
            rows = rows.plus(
                relation=relation_number[relation_key(relation)],
                weight=scores.WORDNET_WEIGHT,
                score=rows.score * scores.strength(scores.WORDNET_WEIGHT),
                source=wordnet_at,
            )
            reach.append(store.narrow(rows.where(rows.score >= scores.FLOOR * wide)))
        store.save_by_term(folder, "families", rules.families(), count)
    all_reach, all_senses = stack(reach), stack(senses)
    del reach
    tables: dict[str, ByTerm] = {"reach": all_reach, "senses": all_senses}
    if foreign:
        aliases += [sense_aliases(senses[-1], language)] if words else []
        origin = np.zeros(count, np.int64)
        for number, places in added.items():
            origin[sense_terms[places]] |= 1 << number
        store.save_columns(folder, "terms", Terms(language=language, origin=origin))
        tables["aliases"] = stack(aliases)
    if hops == 2:
        middles = all_senses.where(is_named[all_senses.term])
        tables["neighbours"] = find_neighbours(
            all_reach.where(is_named[all_reach.term]), middles, count
        )
    for name, table in tables.items():
        store.save_by_term(folder, name, table, count)
    return {
        "method": method,
        "relations": relations,
        "sources": [source.describe() | counts[number] for number, source in enumerate(sources)],
        "wordnet": wordnet_at,
        "terms": count,
        "words": word_count,
        "languages": ["", ENGLISH, *foreign],
        "folds_by_language": True,
    }


def _number_terms(columns: list[pa.ChunkedArray]) -> tuple[pa.LargeStringArray, list[Array]]:
    """Return the distinct folded terms in alphabetical order, and each column as their numbers."""
    spelled, places = number_texts(columns)
    unusual = pc.invert(pc.match_substring_regex(spelled, "^[a-z0-9]+( [a-z0-9]+)*$"))
    folded = pa.array(map(fold_term, spelled.filter(unusual).to_pylist()), pa.string())
    spelled = pc.replace_with_mask(spelled, unusual, folded)
    rank = pc.rank(spelled, tiebreaker="dense").to_numpy().astype(np.int32) - 1
    example = np.empty(rank.max(initial=-1) + 1, np.int64)
    example[rank] = np.arange(len(rank))
    return spelled.take(example).cast(pa.large_string()), [rank[column] for column in places]


def _save_words(
    folder: Path,
    terms: pa.LargeStringArray,
    labels: list[str],
    wordnet: WordNet,
    wide: bool,
    foreign: Sequence[str],
) -> Array:
    """Save the spellings of the terms that are words, and return their ids.

    `labels` are the terms that follow those. The foreign ones get spellings too, to be inflected.
    """
    texts = terms.to_pylist()
    ids = text_ids(texts)
    tables: dict[str, ByKey] = {"spellings": Spellings(key=ids, term=np.arange(len(ids)))}
    if wide:
        tables["spellings"], tables["prefixes"] = index_spellings(texts, ids)
        tables |= {"lexicon": wordnet.lexicon(), "exceptions": wordnet.exceptions()}
    if foreign:
        tables["spellings"] = stack(
            [tables["spellings"], loose_spellings(texts), label_spellings(labels, len(texts))]
        )
    for name, rows in tables.items():
        store.save_by_key(folder, name, rows)
    return ids


def _edges(table: pa.Table, heads: Array, tails: Array, numbers: dict[str, int]) -> Edges:
    names = table["relation"].combine_chunks()
    relations = np.array(
        [numbers[relation_key(name)] for name in names.dictionary.to_pylist()], np.int32
    )
    weights = table["weight"].to_numpy().clip(0)
    return Edges(
        head=heads, tail=tails, relation=relations[names.indices.to_numpy()], weight=weights
    )


def _edge_rows(edges: Edges, source: int) -> Reach:
    edges = edges.where(edges.head != edges.tail)
    rows = Reach(term=edges.head, node=edges.tail, relation=edges.relation, weight=edges.weight)
    return rows.plus(
        score=scores.strength(edges.weight),
        hops=np.int8(1),
        pos=np.uint8(store.EDGE),
        source=np.uint8(source),
    )
