"""The flow `translate`: `relgrid translate`, each chunk of texts a task."""

from typing import Any

from prefect import flow
from prefect.states import State

from relgrid.research.translation.settings import TranslateSettings
from relgrid.settings.gathering import gather_settings
from relgrid_flows.signatures import flow_parameter, takes_settings
from relgrid_flows.tasks import TaskRunner, conclude


@flow(name="translate", persist_result=False)
@takes_settings(TranslateSettings, flow_parameter)
def translate(**settings: Any) -> State[Any]:
    """Translate a data set's hypotheses. The parameters are the flags of `relgrid translate`."""
    # Imported here, so that serving the deployment loads no torch.
    from relgrid.research.translation.run import run_translation

    return conclude(
        lambda given: run_translation(gather_settings(TranslateSettings, given), TaskRunner()),
        settings,
        "translate-summary",
    )
