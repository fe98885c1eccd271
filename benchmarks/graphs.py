"""An ontology from file to first link beside pronto, and a graph of Wikidata5M's size.

python -m benchmarks.graphs              # HPO, then a fiftieth and a tenth of the size
python -m benchmarks.graphs 0.1 1        # these shares of the size alone
"""

import gzip
import shutil
import sys
import time
import warnings

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.common import DATA, WORK, alone, show, timed

NODES, EDGES, RELATIONS = 5_000_000, 20_000_000, 800
FOLDER = WORK / "graphs"
ALONE = {"conceptnet": "none", "wordnet": "none", "cache": FOLDER / "cache"}


def first_link(files, premise, hypothesis):
    """(seconds from the files to a link, those to verify the compiled graph, to open it)."""
    from relgrid import Linker
    from relgrid.graph.locate import find_graph
    from relgrid.graph.store import Graph
    from relgrid.linking.grounding import ground

    start = time.perf_counter()
    linker = Linker(**files, **ALONE)
    assert linker(premise, hypothesis)
    compiled = time.perf_counter()
    folder = linker._finder.graph.folder
    about = {"digest": folder.name, "cache": ""}
    verifying, found = timed(find_graph, FOLDER, about, folder, None)
    opening, grounding = timed(lambda: ground(Graph(found), [premise]))
    assert grounding.mentions.size
    return compiled - start, verifying, opening


def load_with_pronto(path):
    import pronto

    warnings.simplefilter("ignore")
    return timed(pronto.Ontology, str(path))[0]


def ontology():
    path = FOLDER / "hp.obo"
    path.write_bytes(gzip.decompress((DATA / "graphs" / "hpo" / "hp.obo.gz").read_bytes()))
    ours, theirs = [], []
    for _ in range(3):
        shutil.rmtree(ALONE["cache"], ignore_errors=True)
        ours.append(
            alone(first_link, {"triples": path}, "seizures", "phenotypic abnormality")[0][0]
        )
        theirs.append(alone(load_with_pronto, path)[0])
    show("HPO: pronto loads it, best of 3", f"{min(theirs):.2f} s")
    show("HPO: from file to first link, best of 3", f"{min(ours):.2f} s")
    show("HPO: that over pronto's time", f"{min(ours) / min(theirs):.2f}", "0.5")


def generate(share):
    """Write nodes with a name and two aliases each, and edges of which a third are a hierarchy."""
    count, edges, chance = int(NODES * share), int(EDGES * share), np.random.default_rng(0)
    syllables = pa.array([a + b for a in "bcdfghjklmnprstvwz" for b in "aeiou"])
    parts = (syllables.take(chance.integers(len(syllables), size=count // 5)) for _ in range(4))
    words = pc.utf8_capitalize(pc.binary_join_element_wise(*parts, ""))

    def skewed(below, size):
        return (below * chance.random(size) ** 3).astype(np.int64)

    def names(length):
        parts = (words.take(skewed(len(words), count)) for _ in range(length))
        return pc.binary_join_element_wise(*parts, " ")

    def ids(letter, numbers):
        return pc.binary_join_element_wise(letter, pa.array(numbers).cast(pa.string()), "")

    nodes = {"id": ids("Q", np.arange(count)), "name": names(2)}
    nodes["synonym"] = pc.binary_join_element_wise(names(2), names(3), "|")
    heads = chance.integers(1, count, size=edges)
    relations = chance.choice([31, 279, 0], edges, p=[0.25, 0.08, 0.67])
    relations[relations == 0] = 1000 + skewed(RELATIONS, (relations == 0).sum())
    tails = skewed(heads, edges)
    table = {"head": ids("Q", heads), "relation": ids("P", relations), "tail": ids("Q", tails)}
    files = {"triples": FOLDER / "triples.txt", "nodes": FOLDER / "names.tsv"}
    for flag, columns in (("triples", table), ("nodes", nodes)):
        options = pyarrow.csv.WriteOptions(
            include_header=flag == "nodes", delimiter="\t", quoting_style="none"
        )
        pyarrow.csv.write_csv(pa.table(columns), files[flag], options)
    return files, *(nodes["name"][ends[0]].as_py() for ends in (heads, tails))


def large(share):
    (compiling, verifying, opening), megabytes = alone(first_link, *alone(generate, share)[0])
    size = f"{NODES * share:,.0f} nodes, {EDGES * share:,.0f} edges"
    show(f"{size}: from file to first link", f"{compiling:.1f} s")
    show(f"{size}: for each million edges", f"{compiling / (EDGES * share / 1e6):.1f} s")
    show(f"{size}: peak memory", f"{megabytes:,.0f} MB", "6,000 MB at full size")
    show(f"{size}: verify its checksums", f"{verifying:.2f} s")
    show(f"{size}: open and find a name", f"{opening:.2f} s", "1 s")


def main(shares=()):
    FOLDER.mkdir(parents=True, exist_ok=True)
    try:
        if not shares:
            ontology()
        for share in shares or (0.02, 0.1):
            large(share)
    finally:
        shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main(list(map(float, sys.argv[1:])))
