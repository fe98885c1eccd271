"""The flow `train-model`: `relgrid train` as one task. Running it again resumes it."""

from functools import partial
from typing import Any

from prefect import flow
from prefect.states import State

from relgrid.config import resolve
from relgrid.training.settings import TrainSettings
from relgrid_flows.signatures import flow_parameter, takes_settings
from relgrid_flows.tasks import TaskRunner, conclude


@flow(name="train-model", persist_result=False)
@takes_settings(TrainSettings, flow_parameter)
def train_model(**settings: Any) -> State[Any]:
    """Train a model on a bundle. The parameters are the flags of `relgrid train`."""
    # Imported here, so that serving the deployment loads no torch.
    from relgrid.training.run import run_training

    def train(given: dict[str, Any]) -> object:
        return TaskRunner().one("train", partial(run_training, resolve(TrainSettings, given)))

    return conclude(train, settings, "train-summary")
