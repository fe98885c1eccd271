"""Commands that make bundles and keep the cache."""

from typing import Annotated, Any

from relgrid import settings as kinds
from relgrid_flows.commands import BUILDING, Main, app, flag
from relgrid_flows.signatures import takes_settings


@app.command(group=BUILDING)
@takes_settings(kinds.BuildSettings, flag)
def build(*inputs: Annotated[str, Main], **settings: Any) -> None:
    """Link and encode pairs into a bundle.

    Args:
        inputs: Data files, data set folders, SPLIT=PATH, or a .toml file of settings.
    """
    from relgrid.building.order import run_build
    from relgrid.building.runner import Runner

    print(run_build(kinds.resolve(kinds.BuildSettings, settings | {"inputs": inputs}), Runner()))
