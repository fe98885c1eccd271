"""Commands that show links and check bundles."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from relgrid.errors import RelgridError
from relgrid.settings.build import LinkerSettings
from relgrid.settings.locations import without_credentials
from relgrid_cli.flags import Json, Main, flag
from relgrid_flows.signatures import takes_settings
lazy from relgrid.analysis.audit import run_audit
lazy from relgrid.analysis.explain import explain as explanation
lazy from relgrid.analysis.report import write_report
lazy from relgrid.building.linker import Linker
lazy from relgrid.bundle import reader
lazy from relgrid.bundle.manifest import find_damage, find_strays
lazy from relgrid.bundle.pinning import locate


@takes_settings(LinkerSettings, flag)
def explain(
    premise: Annotated[str, Main],
    hypothesis: Annotated[str | None, Main] = None,
    /,
    *,
    bundle: Annotated[str | None, Main] = None,
    dropped: Annotated[bool, Main] = False,
    as_json: Json = False,
    **settings: Any,
) -> None:
    """
    Args:
        premise: Text, a JSON object or an HTML table. Alone, it is a name to look up.
        bundle: Link with this bundle's graph and settings.
        dropped: Show the candidates that were dropped too, and why.
        as_json: Print every field of every link as JSON.
    """
    language = None
    if bundle is None:
        texts = {"premise": premise, "hypothesis": hypothesis or premise}
        linker = Linker(lambda side: [[texts[side]]], **settings)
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
    if hypothesis is None and not linker.links_single_texts:
        print(linker.describe(premise, language))
        return
    verdicts = linker.explain(premise, hypothesis, language)
    for remark in linker.remarks(premise, hypothesis or premise, language):
        print(remark, file=sys.stderr)
    if not as_json:
        print(explanation(verdicts, dropped))
        return
    fields = [
        link._asdict() | {"kept": kept, "reason": reason}
        for link, kept, reason in verdicts
        if kept or dropped
    ]
    print(json.dumps(fields, indent=1))


def report(
    bundle: str,
    /,
    *,
    out: Path = Path("report.html"),
    dropped: bool = False,
    cache: str | None = None,
) -> None:
    """
    Args:
        out: The page. Default: report.html.
        dropped: List each example's dropped candidates too, and why.
        cache: The cache that has the bundle's graph, from which the reasons for links come.
    """
    opened, linker = reader.open(bundle), None
    try:
        linker = Linker.from_bundle(bundle, cache)
    except RelgridError:
        if dropped:
            raise
    write_report(opened, Path(without_credentials(bundle)).resolve().name, out, linker, dropped)
    print(f"Report: {out}")


def audit(bundle: Annotated[str, Main], /, *, as_json: Json = False) -> None:
    """
    Args:
        as_json: Print {split: {probe: share}}.
    """
    found = run_audit(reader.open(bundle))
    if as_json and found.notes:
        print(*found.notes, sep="\n", file=sys.stderr)
    print(json.dumps(found.shares(), indent=1) if as_json else found)


def verify(bundle: str, /) -> None:
    place, shown = locate(bundle), without_credentials(bundle)
    if damage := find_damage(place) + find_strays(place):
        advice = f"{shown} differs from its manifest. Build it again, and move added files."
        raise RelgridError("\n".join([advice, *damage]))
    print(f"{shown} is whole.")
