"""`relgrid probe`: the LAMA test, with one prompt or with the best of several."""

import logging
from dataclasses import replace
from statistics import fmean
from typing import Any

from relgrid.errors import RelgridError
from relgrid.research.probing import ensembles
from relgrid.research.probing.cloze import Cloze
from relgrid.research.probing.knowledge import RelationProbes
from relgrid.research.probing.prompt_pool import PromptPool
from relgrid.research.probing.prompts import OWN_SENTENCE, as_template, starts_with_head
from relgrid.research.probing.ranking import Mix, ProbeRanker, figures, long_ranks
from relgrid.research.probing.reports import RANK_FIGURES, Report
from relgrid.research.probing.settings import CASED, UNCASED, ProbeSettings
from relgrid.research.probing.sources import read_knowledge, select_relations
from relgrid.runtime.hub import find_model
from relgrid.runtime.outputs import destination, write_csv
from relgrid.runtime.progress import progress_bar
from relgrid.settings.gathering import gather_settings
from relgrid.verbalize.relations import Relation

_COLUMNS = ("name", "symmetric", "forward", "backward", "probed_with")
log = logging.getLogger("relgrid")


def probe(source: Any, **settings: Any) -> Report:
    """Return what `relgrid probe --json` prints. The settings are its flags."""
    return run_probe(gather_settings(ProbeSettings, settings | {"source": source}))


def run_probe(settings: ProbeSettings) -> Report:
    out = settings.out and destination(settings.out, ".csv", _COLUMNS, settings.files)
    knowledge = select_relations(read_knowledge(settings), settings.relations)
    if settings.template and len(knowledge) > 1:
        problem = f"--template would word all {len(knowledge)} relations. --relations picks some."
        if out:
            raise RelgridError(problem)
        log.warning(problem)
    everything = [known for known, _ in knowledge]
    terms = (term for known in everything for pair in known.pairs for term in pair)
    name = settings.model or (CASED if any(term != term.lower() for term in terms) else UNCASED)
    prompt_pool = PromptPool(settings, everything, name)
    if settings.combine != "best" and not prompt_pool.compares:
        raise RelgridError(
            "--combine needs several prompts. Add some with --template, --prompts, --mine or "
            "--paraphrase."
        )
    firsts = [prompt_pool.first(*item) for item in knowledge]
    model = find_model(name, None, "--model")
    cloze, relations, rows = Cloze(model, settings), {}, []
    with progress_bar("probe", len(knowledge)) as show:
        for done, ((known, relation), first) in enumerate(zip(knowledge, firsts, strict=True), 1):
            found = relations[known.name] = _probe(cloze, known, first, prompt_pool, settings)
            if first != OWN_SENTENCE and found["facts"]:
                row = _worded(relation, found.get("prompts", {first: 0}), first)
                symmetric = "yes" if row.symmetric else "no"
                rows.append((row.name, symmetric, row.forward, row.backward, model.name))
            show(done)
    if not any(found["facts"] or found["several_tokens"] for found in relations.values()):
        raise RelgridError(
            "Comparing prompts takes facts of two subjects or more. Pass one prompt."
        )
    if out:
        write_csv(out, _COLUMNS, rows)
    return (
        {"model": model.name, "k": settings.k}
        | _totals(list(relations.values()))
        | {"relations": relations}
    )


def _probe(
    cloze: Cloze,
    known: RelationProbes,
    first: str,
    prompt_pool: PromptPool,
    settings: ProbeSettings,
) -> Report:
    spaced, k = cloze.is_spaced(first), settings.k
    learning, reported = known, known
    if prompt_pool.compares:
        learning, reported = known.divide(settings.held_out, settings.seed)
    ranker = seen = ProbeRanker(cloze, reported, spaced)
    mixes: dict[str, Mix] = {"manual": {first: 1}}
    report: Report = {"prompt": first}
    if prompt_pool.compares:
        seen = ProbeRanker(cloze, learning, spaced)
        others = [p for p in prompt_pool.others(first, learning) if cloze.is_spaced(p) == spaced]
        mixes = dict.fromkeys(("manual", "best", "average", "weighted"), mixes["manual"])
        if seen.pairs:
            order = list(scores := ensembles.best_first(seen, [first, *others]))
            top = ensembles.average(order[: settings.top_prompts])
            weighted = ensembles.learn_weights(seen, order, top)
            mixes |= {"best": {order[0]: 1}, "average": top, "weighted": weighted}
            report = {"prompt": order[0], "prompts": scores}
    methods: Report = {}
    for name, mix in mixes.items():
        same = next((found for found in methods.values() if found["weights"] == mix), None)
        methods[name] = dict(
            same or figures(ranker.ranks(mix, exact=len(mix) == 1), k), weights=mix
        )
    leading = methods[settings.combine if prompt_pool.compares else "manual"]
    report |= {name: leading[name] for name in RANK_FIGURES} | {
        "baseline": figures(ranker.baseline(seen), k),
        "facts": len(ranker.pairs),
        "several_tokens": len(reported.pairs) - len(ranker.pairs),
        "for_choosing": len(known.pairs) - len(reported.pairs),
        "not_sampled": known.total - len(known.pairs),
    }
    if settings.score_long:
        ranks = long_ranks(cloze, reported, report["prompt"])
        report["long_objects"] = figures(ranks, k) | {"facts": len(ranks)}
    return report | ({"methods": methods} if prompt_pool.compares else {})


def _totals(reports: list[Report]) -> Report:
    """Return the figures over all relations. Each weighs the same, as in LAMA."""

    def means(parts: list[Report]) -> Report:
        scored = [part for part in parts if part["mrr"] is not None]
        return {
            name: fmean(part[name] for part in scored) if scored else None for name in RANK_FIGURES
        }

    counts = ("facts", "several_tokens", "for_choosing", "not_sampled")
    totals = means(reports) | {"baseline": means([report["baseline"] for report in reports])}
    totals |= {name: sum(report[name] for report in reports) for name in counts}
    if "long_objects" in reports[0]:
        long = [report["long_objects"] for report in reports]
        totals["long_objects"] = means(long) | {"facts": sum(part["facts"] for part in long)}
    if methods := reports[0].get("methods"):
        totals["methods"] = {
            m: means([report["methods"][m] for report in reports]) for m in methods
        }
    return totals


def _worded(relation: Relation, scores: dict[str, float], first: str) -> Relation:
    """Return the relation with its best prompts as templates.

    A link's sentence starts from the premise's word, so each direction has its own winner.

    `scores` has the best first. A prompt must beat the relation's first one.
    """
    winners: dict[str, Any] = {}
    for prompt, score in scores.items():
        side = "forward" if relation.symmetric or starts_with_head(prompt) else "backward"
        if score or prompt == first:
            winners.setdefault(side, as_template(prompt).rstrip(" ."))
        if prompt == first:
            break
    return replace(relation, **winners)
