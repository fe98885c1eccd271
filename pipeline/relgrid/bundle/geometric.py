"""An example's subgraph for PyTorch Geometric."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch

from relgrid.bundle.link import Link
from relgrid.bundle.store import Store
from relgrid.bundle.tables import StoredLinks
from relgrid.errors import RelgridError


@cache
def _data_class() -> Any:
    # Importing PyTorch Geometric 2.8 passes two plain classes to torch.jit.script, which torch
    # 2.16 no longer has. They work as they are.
    lacks_script = not hasattr(torch.jit, "script")
    if lacks_script:
        vars(torch.jit)["script"] = lambda plain: plain
    try:
        from torch_geometric.data import Data
    except ImportError:
        raise RelgridError("to_pyg needs PyTorch Geometric: pip install torch-geometric") from None
    finally:
        if lacks_script:
            del vars(torch.jit)["script"]
    return Data


def pyg_data(store: Store, links: Sequence[Link], arrays: StoredLinks, label: str | None) -> Any:
    """Return a `Data` whose nodes are the linked mentions, with an edge from each head to tail."""
    second = 0 if store.single_text else 1
    texts: dict[tuple[int, int, int], str] = {}
    edges = []
    for link in links:
        ends = (0, link.p_start, link.p_end), (second, link.h_start, link.h_end)
        texts |= zip(ends, (link.premise_text, link.hypothesis_text), strict=True)
        edges.append(ends if link.forward else ends[::-1])
    number = {node: place for place, node in enumerate(sorted(texts))}
    nodes = torch.tensor(list(number), dtype=torch.long).reshape(-1, 3)
    index = torch.tensor([[number[end] for end in edge] for edge in edges], dtype=torch.long)
    data = _data_class()(
        x=torch.nn.functional.one_hot(nodes[:, 0], 2).float() if number else torch.zeros(0, 2),
        span=nodes[:, 1:],
        text=[texts[node] for node in number],
        edge_index=index.reshape(-1, 2).T.contiguous(),
        edge_type=torch.tensor(arrays.relation, dtype=torch.long),
        edge_weight=torch.tensor(arrays.score),
    )
    if store.manifest["encoder"]:
        data.edge_attr = torch.from_numpy(store.vectors[arrays.vector].astype(np.float32))
    if label is not None:
        is_real = store.manifest.get("label_type") == "real"
        data.y = torch.tensor([float(label) if is_real else store.manifest["labels"].index(label)])
    return data
