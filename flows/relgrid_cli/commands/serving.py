"""Commands that start Prefect and its runs."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

lazy from relgrid_flows.client import run_deployment
lazy from relgrid_flows.server import bring_up


def up(
    config: Path | None = None,
    /,
    *,
    port: int = 4200,
    host: str = "127.0.0.1",
    api: str | None = None,
    server_only: bool = False,
) -> None:
    """
    Args:
        config: A .toml file with the deployments' defaults. Default: ./relgrid.toml.
        port: Default: 4200.
        host: Beyond loopback it needs PREFECT_SERVER_API_AUTH_STRING=user:password.
        api: Start no server, and serve against the one with this API address.
        server_only: Serve no deployments. Another `relgrid up --api URL` does that.
    """
    bring_up(config, host, port, api, server_only)


def run(
    deployment: str,
    /,
    *,
    param: Annotated[list[str] | None, Parameter(alias="-p")] = None,
    wait: Annotated[bool, Parameter(negative="--no-wait", alias="--watch")] = True,
) -> None:
    """
    Args:
        param: NAME=VALUE, named as the command's flags. A list is written as JSON.
        wait: Wait for the run's end, and fail if it fails.
    """
    print(run_deployment(deployment, param or [], wait))
