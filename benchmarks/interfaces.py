"""Each command, Python call and deployment on a small and a large input, as Markdown tables.

python -m benchmarks.interfaces [--every-way] [PART...]

A cell has the seconds with start-up, and the peak memory in MB. Cold is an empty cache, with the
models downloaded. Warm is the same call again. An idle Prefect server runs throughout.
A command's Python call and deployment do the same work, so they get only a part's first input,
unless --every-way is given.
"""

import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks import inputs
from benchmarks import interface_jobs as jobs
from benchmarks.common import WORK
from tests.helpers.prefect_server import Up

USUAL = {
    "building": (jobs.building, [inputs.ten_pairs, inputs.infotabs]),
    "shapes": (jobs.shapes, [inputs.snli, inputs.ontology, inputs.questions, inputs.long_premises]),
    "training": (jobs.training, [inputs.ten_pairs, inputs.sick_sample]),
    "research": (jobs.research, [inputs.few_probes, inputs.many_probes]),
}
PARTS = USUAL | {
    "largest": (
        jobs.shapes,
        [inputs.infotabs_times_ten, inputs.large_vocabulary, inputs.full_size_graph],
    )
}


def table(part, server, every_way):
    """Return the lines of a part's table, which has a column for each input."""
    job, makers = PARTS[part]
    rows = defaultdict(dict)
    for make in makers:
        with tempfile.TemporaryDirectory(dir=WORK) as folder:
            (data := Path(folder, "data")).mkdir()
            place = jobs.Workplace(Path(folder), server, every_way or make is makers[0])
            for name, cell in job(place, make(data)):
                print(f"{make.__name__}, {name}: {cell}", file=sys.stderr, flush=True)
                rows[name][make] = cell
    lines = [[part.title(), *(make.__doc__.partition(".")[0] for make in makers)]]
    lines.append(["---"] * len(lines[0]))
    lines += [[name, *(cells.get(make, "") for make in makers)] for name, cells in rows.items()]
    return (f"| {' | '.join(line)} |" for line in lines)


def main(parts=tuple(USUAL), every_way=False):
    if unknown := set(parts) - set(PARTS):
        sys.exit(f"No part {unknown.pop()!r}. Choose from {', '.join(PARTS)}.")
    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as name:
        up = Up(Path(name, "prefect"))
        os.environ.update(up.environment, PREFECT_API_URL=up.api)
        with up.running(Path(name, "up.log")) as server:
            for part in parts:
                print("", *table(part, server, every_way), sep="\n", flush=True)


if __name__ == "__main__":
    named = [word for word in sys.argv[1:] if word != "--every-way"]
    main(named or USUAL, "--every-way" in sys.argv)
