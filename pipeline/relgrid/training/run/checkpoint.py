"""All that a stopped run needs to go on, in one safetensors file."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor
from torch.optim import Optimizer

from relgrid.errors import RelgridError
from relgrid.runtime.files import atomic_write

Weights = dict[str, Tensor]


@dataclass
class Progress:
    step: int = 0
    loss: float = 0
    """Summed over this epoch so far."""
    history: list[dict[str, Any]] = field(default_factory=list)
    """epoch, loss and dev score. Epoch 0 is a backbone that came with its head."""
    scaler: dict[str, Any] = field(default_factory=dict)

    def best_epoch(self) -> int:
        """Return the first epoch with the best dev score or, without dev, the last."""
        scored = [entry for entry in self.history if entry["dev"] is not None]
        entry = max(scored or self.history[-1:], key=lambda e: e["dev"], default={"epoch": 0})
        return entry["epoch"]


def save_checkpoint(
    path: Path, progress: Progress, weights: Weights, best: Weights, optimizer: Optimizer
) -> None:
    groups = {"weights": weights, "best": best} | optimizer.state_dict()["state"]
    tensors = {
        f"{group}/{name}": values.detach().cpu().contiguous()
        for group, members in groups.items()
        for name, values in members.items()
    }
    with atomic_write(path) as draft:
        save_file(tensors, draft, {"progress": json.dumps(asdict(progress))})


def load_checkpoint(path: Path, optimizer: Optimizer) -> tuple[Progress, Weights, Weights]:
    """Restores the optimizer, and returns the progress, the weights and the best weights."""
    groups: dict[str, Weights] = defaultdict(dict)
    try:
        with safe_open(path, "pt") as file:
            progress = Progress(**json.loads(file.metadata()["progress"]))
            for key in file.keys():  # noqa: SIM118 (it is no mapping)
                group, _, name = key.partition("/")
                groups[group][name] = file.get_tensor(key).clone()
    except SafetensorError, ValueError, TypeError, KeyError:
        raise RelgridError(f"{path} is damaged. Pass --overwrite to start again.") from None
    state = {int(group): members for group, members in groups.items() if group.isdigit()}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    return progress, groups["weights"], groups["best"]
