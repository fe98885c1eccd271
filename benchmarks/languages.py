"""The share of EI-InfoTabS's dev pairs that get a link from WordNet and the Wiktionary wordnets."""

import tarfile
from collections import Counter, defaultdict

import relgrid
from benchmarks.common import CACHE, DATA, INFOTABS, WORK, show


def main():
    with tarfile.open(DATA / "ei-infotabs.tar.xz") as archive:
        dev = [member for member in archive if member.name.endswith("_dev.tsv")]
        archive.extractall(WORK, dev, filter="data")
    bundle = relgrid.build(
        WORK / "ei-infotabs",
        WORK / "languages",
        tables=INFOTABS / "tables" / "json",
        omw=DATA / "wordnet" / "omw-wiktionary",
        conceptnet="none",
        encoder="none",
        cache=CACHE,
    )
    is_foreign = (
        bundle.triples["head_language"].to_numpy() != bundle.triples["tail_language"].to_numpy()
    )
    translation = bundle.relations.index("Translation")
    counts = defaultdict(Counter)
    for example in bundle["dev"]:
        links = example.link_arrays
        counts[example.language].update(
            pairs=1,
            any=links.size > 0,
            foreign=bool(is_foreign[links.triple].any()),
            translation=translation in links.relation,
        )
    for language, found in counts.items():
        shares = (
            f"{found[kind] / found['pairs']:.1%}" for kind in ("any", "foreign", "translation")
        )
        what = f"{language}: any link / from one of its own words / a translation"
        show(what, " / ".join(shares), ">= 70%" * (language == "hi"))
