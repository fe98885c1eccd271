"""The flow `train-model`: `relgrid train` as one task. Running it again resumes it."""

from functools import partial
from typing import Any

from prefect import flow
from prefect.states import State

from relgrid.settings.gathering import gather_settings
from relgrid.settings.training import TrainSettings
from relgrid_flows.signatures import flow_parameter, takes_settings
from relgrid_flows.tasks import TaskRunner, conclude


@flow(name="train-model", persist_result=False)
@takes_settings(TrainSettings, flow_parameter)
def train_model(**settings: Any) -> State[Any]:
    """Train a model on a bundle. The parameters are the flags of `relgrid train`."""
    # Imported here, so that serving the deployment loads no torch.
    from relgrid.training.run.resolve import resolve_training
    from relgrid.training.run.train import run_training

    def train(given: dict[str, Any]) -> object:
        job = resolve_training(gather_settings(TrainSettings, given))
        return TaskRunner().one("train", partial(run_training, job))

    return conclude(train, settings, "train-summary")
