"""The `relgrid` command. Each command imports what it needs, so that the others start quickly."""

import json
import os
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Group, Parameter
from pydantic.fields import FieldInfo

from relgrid import settings as kinds
from relgrid.errors import RelgridError
from relgrid_flows.signatures import describe, takes_settings

app = App(
    name="relgrid",
    help="Text pairs and knowledge graphs in, Parquet relation tensors out.",
    version=lambda: version("relgrid"),
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=False),
    result_action="return_value",
)
BUILDING, LOOKING, PREFECT = (Group.create_ordered(name) for name in ("Build", "Look", "Prefect"))
_MAIN = Group.create_ordered("Main")
_GROUPS: dict[type[kinds.Settings], Group] = {
    kinds.SourceSettings: Group.create_ordered("Graphs"),
    kinds.LinkSettings: Group.create_ordered("Links"),
    kinds.ReadSettings: Group.create_ordered("Reading"),
    kinds.EncoderSettings: Group.create_ordered("Encoder"),
}
Main = Parameter(group=_MAIN)


def _flag(name: str, field: FieldInfo) -> Any:
    group = next((group for kind, group in _GROUPS.items() if name in kind.model_fields), _MAIN)
    return Annotated[field.annotation | None, Parameter(help=describe(field), group=group)]  # type: ignore[operator]


@app.command(group=BUILDING)
@takes_settings(kinds.BuildSettings, _flag)
def build(*inputs: Annotated[str, Main], **settings: Any) -> None:
    """Link and encode pairs into a bundle.

    Args:
        inputs: Data files, data set folders, SPLIT=PATH, or a .toml file of settings.
    """
    from relgrid.building.order import run_build
    from relgrid.building.runner import Runner

    print(run_build(kinds.resolve(kinds.BuildSettings, settings | {"inputs": inputs}), Runner()))


@app.command(group=LOOKING)
@takes_settings(kinds.LinkerSettings, _flag)
def explain(
    premise: Annotated[str, Main],
    hypothesis: Annotated[str, Main],
    /,
    *,
    bundle: Annotated[Path | None, Main] = None,
    as_json: Annotated[bool, Main, Parameter(name="--json")] = False,
    **settings: Any,
) -> None:
    """Print the links of one pair, with their sentences.

    Args:
        premise: Text, a JSON object or an HTML table.
        bundle: Link with this bundle's graph and settings.
        as_json: Print every field of every link as JSON.
    """
    from relgrid.analysis.explain import explain
    from relgrid.building.linker import Linker

    if bundle is None:
        linker = Linker(lambda side: [[premise if side == "premise" else hypothesis]], **settings)
    elif others := [
        name for name, value in settings.items() if value is not None and name != "cache"
    ]:
        raise RelgridError(
            f"--bundle fixes every setting. Leave out --{others[0].replace('_', '-')}."
        )
    else:
        linker = Linker.from_bundle(bundle, settings.get("cache"))
    links = linker(premise, hypothesis)
    print(json.dumps([link._asdict() for link in links], indent=1) if as_json else explain(links))


@app.command(group=LOOKING)
def report(bundle: Path, /, *, out: Path = Path("report.html")) -> None:
    """Write one HTML page about a bundle: coverage, relations, and examples to search.

    Args:
        out: The page. Default: report.html.
    """
    from relgrid.analysis.report import report_html
    from relgrid.bundle import reader

    if out.exists() and out.suffix.lower() not in (".html", ".htm"):
        raise RelgridError(f"{out} exists and is not an HTML page. Pass --out FILE.html.")
    page = report_html(reader.open(bundle), bundle.resolve().name)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(page, "utf-8")
    print(f"Report: {out}")


@app.command(group=LOOKING)
def verify(bundle: Path, /) -> None:
    """Check every file of a bundle against its digest."""
    from relgrid.bundle.manifest import find_damage

    if damage := find_damage(bundle):
        raise RelgridError("\n".join([f"{bundle} is damaged. Copy or build it again.", *damage]))
    print(f"{bundle} is whole.")


@app.command(group=PREFECT)
def up(
    config: Path | None = None,
    /,
    *,
    port: int = 4200,
    host: str = "127.0.0.1",
    api: str | None = None,
) -> None:
    """Start a Prefect server and serve the deployments, until stopped.

    Args:
        config: A .toml file with the deployments' defaults. Default: ./relgrid.toml.
        port: Default: 4200.
        host: Beyond loopback it needs PREFECT_SERVER_API_AUTH_STRING=user:password.
        api: Start no server, and serve against the one with this API address.
    """
    from relgrid_flows.server import bring_up

    bring_up(config, host, port, api)


@app.command(group=PREFECT)
def run(
    deployment: str,
    /,
    *,
    param: Annotated[list[str] | None, Parameter(alias="-p")] = None,
    wait: Annotated[bool, Parameter(negative="--no-wait", alias="--watch")] = True,
) -> None:
    """Run a deployment that `relgrid up` serves, such as build-kg.

    Args:
        param: NAME=VALUE, named as the flags of `relgrid build`. A list is written as JSON.
        wait: Wait for the run's end, and fail if it fails.
    """
    from relgrid_flows.client import run_deployment

    print(run_deployment(deployment, param or [], wait))


def main() -> None:
    from relgrid.progress import show_log

    show_log()
    try:
        app()
    except RelgridError as error:
        sys.exit(f"Error: {error}")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(
            f"Error: {place}{error.strerror or error}. Check the path, permissions and free space."
        )
