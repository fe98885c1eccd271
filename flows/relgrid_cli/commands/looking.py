"""Commands that show links and check bundles."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from relgrid.errors import RelgridError
from relgrid.settings.build import LinkerSettings
from relgrid_cli.flags import Json, Main, flag
from relgrid_flows.signatures import takes_settings


@takes_settings(LinkerSettings, flag)
def explain(
    premise: Annotated[str, Main],
    hypothesis: Annotated[str, Main],
    /,
    *,
    bundle: Annotated[Path | None, Main] = None,
    as_json: Json = False,
    **settings: Any,
) -> None:
    """
    Args:
        premise: Text, a JSON object or an HTML table.
        bundle: Link with this bundle's graph and settings.
        as_json: Print every field of every link as JSON.
    """
    from relgrid.analysis.explain import explain
    from relgrid.building.linker import Linker

    language = None
    if bundle is None:
        linker = Linker(lambda side: [[premise if side == "premise" else hypothesis]], **settings)
    elif others := [
        name
        for name, value in settings.items()
        if value is not None and name not in ("cache", "hypothesis_language")
    ]:
        raise RelgridError(
            f"--bundle fixes every setting. Leave out --{others[0].replace('_', '-')}."
        )
    else:
        linker = Linker.from_bundle(bundle, settings.get("cache"))
        language = ",".join(settings.get("hypothesis_language") or ())
    links = linker(premise, hypothesis, language)
    for remark in linker.remarks(premise, hypothesis, language):
        print(remark, file=sys.stderr)
    print(json.dumps([link._asdict() for link in links], indent=1) if as_json else explain(links))


def report(bundle: Path, /, *, out: Path = Path("report.html")) -> None:
    """
    Args:
        out: The page. Default: report.html.
    """
    from relgrid.analysis.report import write_report
    from relgrid.bundle import reader

    write_report(reader.open(bundle), bundle.resolve().name, out)
    print(f"Report: {out}")


def audit(bundle: Annotated[Path, Main], /, *, as_json: Json = False) -> None:
    """
    Args:
        as_json: Print {split: {probe: share}}.
    """
    from relgrid.analysis.audit import run_audit
    from relgrid.bundle import reader

    found = run_audit(reader.open(bundle))
    if as_json and found.notes:
        print(*found.notes, sep="\n", file=sys.stderr)
    print(json.dumps(found.shares(), indent=1) if as_json else found)


def verify(bundle: Path, /) -> None:
    from relgrid.bundle.manifest import find_damage, find_strays

    if damage := find_damage(bundle) + find_strays(bundle):
        raise RelgridError(
            "\n".join(
                [
                    f"{bundle} differs from its manifest. Build it again, and move added files.",
                    *damage,
                ]
            )
        )
    print(f"{bundle} is whole.")
