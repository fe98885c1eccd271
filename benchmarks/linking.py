"""Opening the graph and linking InfoTabS, beside a dict of the same edges and a loop."""

import csv
import json
import re
import time

from benchmarks.common import CACHE, CONCEPTNET, WORK, alone, infotabs_bundle, show

PAIRS, EDGES = WORK / "pairs.json", WORK / "edges.tsv"


def prepare():
    """Spell out the published method's graph word by word, for the peer."""
    import numpy as np

    from relgrid.building.graphs import prepare_graph
    from relgrid.graph.store import Graph
    from relgrid.inputs.shards import SHARD_PAIRS
    from relgrid.linking.paths import direct_paths
    from relgrid.linking.stopwords import PAPER_STOP_WORDS
    from relgrid.runtime.cache import Cache
    from relgrid.runtime.runner import Runner
    from relgrid.settings.build import LinkerSettings
    from relgrid.verbalize.relations import relation_table

    bundle = infotabs_bundle("infotabs-links", encoder="none")
    PAIRS.write_text(
        json.dumps([(e.premise, e.hypothesis) for split in bundle.values() for e in split])
    )
    settings = LinkerSettings(conceptnet=CONCEPTNET, method="paper")
    graph = Graph(prepare_graph(settings, Runner(), Cache(CACHE)))
    symmetric = np.array([relation.symmetric for relation in relation_table(graph.relations)])
    words = graph.texts(np.arange(graph.term_count))
    terms = np.flatnonzero([word.isalnum() for word in words])
    with EDGES.open("w") as file:
        for heads in np.array_split(terms, 20):
            paths = direct_paths(graph, heads, terms, lambda a, b: a >= 0, floor=0)
            paths = paths.where(
                np.where(symmetric[paths.relation], paths.p < paths.h, paths.forward)
            )
            for p, relation, h in set(
                zip(*(paths[n].tolist() for n in ("p", "relation", "h")), strict=True)
            ):
                file.write(f"{words[p]}\t{graph.relations[relation]}\t{words[h]}\n")
    return graph.folder, PAPER_STOP_WORDS, SHARD_PAIRS


def read_pairs():
    return json.loads(PAIRS.read_text())


def by_dict(pairs, stop_words):
    """For each pair: its words by place on each side, and its links."""
    edges = {}
    with EDGES.open() as file:
        for head, relation, tail in csv.reader(file, delimiter="\t"):
            edges.setdefault((head, tail), []).append(relation)

    def words(text):
        found = enumerate(match[0].lower() for match in re.finditer(r"[^\W_]+", text))
        return {place: word for place, word in found if word not in stop_words}

    for premise, hypothesis in pairs:
        found, own, others = [], words(premise), words(hypothesis)
        for i, p in own.items():
            for j, h in others.items():
                if (p, h) in edges:
                    found += [(i, j, relation, True) for relation in edges[p, h]]
                if (h, p) in edges:
                    found += [(i, j, relation, False) for relation in edges[h, p]]
        yield own, others, found


def with_a_dict(stop_words):
    pairs = read_pairs()
    start = time.perf_counter()
    links = [found for *_, found in by_dict(pairs, stop_words)]
    return time.perf_counter() - start, sum(map(len, links))


def with_relgrid(folder, shard_pairs):
    from relgrid.graph.store import Graph
    from relgrid.linking.links import LinkFinder
    from relgrid.settings.links import LinkSettings
    from relgrid.verbalize.relations import relation_table

    pairs = read_pairs()
    start = time.perf_counter()
    graph = Graph(folder)
    finder = LinkFinder(graph, LinkSettings(method="paper"), relation_table(graph.relations))
    shards = (pairs[at : at + shard_pairs] for at in range(0, len(pairs), shard_pairs))
    links = [finder.link(*zip(*shard, strict=True)).links for shard in shards]
    return time.perf_counter() - start, sum(found.size for found in links)


def main():
    (folder, stop_words, shard_pairs), _ = alone(prepare)
    (theirs, their_links), their_peak = min(alone(with_a_dict, stop_words) for _ in range(2))
    (ours, our_links), our_peak = min(alone(with_relgrid, folder, shard_pairs) for _ in range(2))
    show(
        f"dict of {len(EDGES.read_text().splitlines()):,} edges and a loop: {their_links:,} links",
        f"{theirs:.2f} s, {their_peak:.0f} MB",
    )
    show(f"relgrid, one thread: {our_links:,} links", f"{ours:.2f} s, {our_peak:.0f} MB")
    show("speed", f"{theirs / ours:.1f}x", ">= 10x")
    show("memory", f"{our_peak / their_peak:.2f}x", "<= 0.25x")
