"""python -m benchmarks [NAME...]"""

import sys
from importlib import import_module

from benchmarks.common import DATA

USUAL = (
    "coverage",
    "link_fit",
    "encoding",
    "linking",
    "building",
    "loading",
    "facts",
    "languages",
    "dump",
    "attention",
    "probing",
    "attaching",
    "graphs",
    "remote",
)
ON_REQUEST = ("interfaces", "scale", "cores", "gpu")

if unknown := set(sys.argv[1:]) - {*USUAL, *ON_REQUEST}:
    sys.exit(f"No benchmark {unknown.pop()!r}. Choose from {', '.join(USUAL + ON_REQUEST)}.")
if not DATA.is_dir() and sys.argv[1:] != ["gpu"]:
    sys.exit(
        f"There is no {DATA}. Set RELGRID_DATA to the folder that docs/architecture.md describes."
    )
for name in sys.argv[1:] or USUAL:
    print(f"\n== {name}", flush=True)
    import_module(f"benchmarks.{name}").main()
