"""Commands that ask a language model about a graph."""

import json
from typing import Annotated, Any

from relgrid.research.probing.reports import induction_text, probe_text
from relgrid.research.probing.settings import InduceSettings, ProbeSettings, PromptSettings
from relgrid.settings.gathering import gather_settings
from relgrid.settings.machine import MachineSettings
from relgrid_cli.flags import Json, Main, flags_by
from relgrid_flows.signatures import takes_settings
lazy from relgrid.research.probing.induce import run_induction
lazy from relgrid.research.probing.probe import run_probe

_flag = flags_by(Prompts=PromptSettings, Machine=MachineSettings)


@takes_settings(ProbeSettings, _flag)
def probe(source: Annotated[str, Main], /, *, as_json: Json = False, **settings: Any) -> None:
    """
    Args:
        source: LAMA's files, word pairs, a triples file, a compiled graph or a bundle.
        as_json: Print every figure and prompt as JSON.
    """
    chosen = gather_settings(ProbeSettings, settings | {"source": source})
    report = run_probe(chosen)
    print(json.dumps(report, indent=1) if as_json else probe_text(report, chosen.out))


@takes_settings(InduceSettings, _flag)
def induce(source: Annotated[str, Main], /, *, as_json: Json = False, **settings: Any) -> None:
    """
    Args:
        source: Known pairs: Google's analogies, BATS, DiffVec, triples, a graph or a bundle.
        as_json: Print every figure and prompt as JSON.
    """
    chosen = gather_settings(InduceSettings, settings | {"source": source})
    report = run_induction(chosen)
    print(json.dumps(report, indent=1) if as_json else induction_text(report, chosen.out))
