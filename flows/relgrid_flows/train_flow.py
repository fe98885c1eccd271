"""The flow `train-model`: `relgrid train` as one task. Running it again resumes it."""

from functools import partial
from typing import Any

from prefect import flow
from prefect.states import Completed, Failed, State

from relgrid.errors import RelgridError
from relgrid.settings import resolve
from relgrid.training.settings import TrainSettings
from relgrid_flows.signatures import flow_parameter, takes_settings
from relgrid_flows.tasks import TaskRunner, publish


@flow(name="train-model", persist_result=False)
@takes_settings(TrainSettings, flow_parameter)
def train_model(**settings: Any) -> State[Any]:
    """Train a model on a bundle. The parameters are the flags of `relgrid train`."""
    # Imported here, so that serving the deployment loads no torch.
    from relgrid.training.run import run_training

    try:
        summary = TaskRunner().one("train", partial(run_training, resolve(TrainSettings, settings)))
    except RelgridError as error:
        return Failed(message=str(error))
    publish(str(summary), "train-summary")
    return Completed(message=str(summary), data=str(summary.out))
