"""DataFrames and networkx graphs, saved as files for the reader of triples."""

from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from relgrid.inputs.frames import as_list, data_path, spool
from relgrid.runtime.cache import Cache
from relgrid.sources.source import EDGES
from relgrid.sources.table_edges import edge_tables, graph_records


def as_triples(triples: Any, cache: Cache) -> list[str]:
    def path(item: Any) -> str:
        if not hasattr(item, "is_directed"):
            return data_path(item, cache, "triples")
        origin = "the networkx graph"
        edges = pa.concat_tables(
            [EDGES.empty_table(), *edge_tables(graph_records(item, origin), origin)]
        )
        return spool(cache, "networkx", lambda file: pq.write_table(edges, file))

    return list(map(path, as_list(triples)))
