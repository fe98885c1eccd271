"""All the prompts that the settings ask to compare for a relation."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from relgrid.errors import RelgridError
from relgrid.inputs.formats.prose import read_sentences, text_files
from relgrid.research.probing.knowledge import Pair, RelationProbes
from relgrid.research.probing.mining import mined_prompts, with_placeholders
from relgrid.research.probing.prompts import OWN_SENTENCE, as_prompt, fill, read_prompts
from relgrid.research.probing.settings import KnowledgeSettings
from relgrid.research.translation.settings import TranslateSettings
from relgrid.runtime.cache import Cache
from relgrid.settings.base import cache_root
from relgrid.settings.machine import MachineSettings
from relgrid.text.languages import ENGLISH
from relgrid.verbalize.relations import Relation
lazy from relgrid.research.translation.round_trip import RoundTrips

EVIDENCE = "evidence"
PARAPHRASED_FACTS = 8
log = logging.getLogger("relgrid")


class PromptPool:
    def __init__(
        self, settings: KnowledgeSettings, everything: Sequence[RelationProbes], scorer: str
    ):
        self.settings, self.scorer = settings, scorer
        self.given = list(map(as_prompt, settings.template))
        self.listed = {
            known.name: [p for place in settings.prompts for p in read_prompts(place, known.name)]
            for known in everything
        }
        if settings.prompts and (without := [n for n, found in self.listed.items() if not found]):
            if len(without) == len(everything):
                raise RelgridError(
                    f"--prompts has none for {without[0]}. In a folder, name each file after its "
                    "relation."
                )
            log.warning("--prompts has none for %s.", ", ".join(without))
        if EVIDENCE in settings.mine and not any(any(k.evidence.values()) for k in everything):
            raise RelgridError("These facts come without sentences. Pass a text file with --mine.")
        paths = text_files(place for place in settings.mine if place != EVIDENCE)
        sentences = (sentence.text for path in paths for sentence in read_sentences(path))
        self.found: dict[Pair, list[str]] = defaultdict(list)
        pairs = [pair for known in everything for pair in known.pairs] if paths else []
        for pair, sentence in with_placeholders(sentences, pairs):
            self.found[pair].append(sentence)

    @property
    def compares(self) -> bool:
        settings = self.settings
        return bool(len(self.given) > 1 or settings.prompts or settings.mine or settings.paraphrase)

    def first(self, known: RelationProbes, relation: Relation) -> str:
        """Return the user's prompt, else LAMA's, else the relation table's."""
        if known.prompt == OWN_SENTENCE:
            if self.given or self.compares:
                raise RelgridError(
                    f"The facts of {known.name} have their own sentences. Pass no prompt."
                )
            return OWN_SENTENCE
        if not (self.given or known.prompt) and re.search(r"\bp\d+\b", relation.forward):
            raise RelgridError(
                f"There is no prompt for {known.name}. Pass one with --template, or keep LAMA's "
                "relations.jsonl beside the folder of the facts."
            )
        return self.given[0] if self.given else as_prompt(known.prompt or relation.forward)

    def others(self, first: str, learning: RelationProbes) -> list[str]:
        """Return the other prompts to compare. None comes from a probe that is held out."""
        own = learning.evidence if EVIDENCE in self.settings.mine else {}
        evidence = {pair: own.get(pair, []) + self.found.get(pair, []) for pair in learning.pairs}
        mined = mined_prompts(learning, evidence, self.settings.max_mined)
        if self.settings.mine and not mined:
            log.warning("--mine found no prompt for %s.", learning.name)
        found = self.given + self.listed[learning.name] + mined + self._paraphrases(first, learning)
        return [prompt for prompt in dict.fromkeys(found) if prompt != first]

    def _paraphrases(self, prompt: str, learning: RelationProbes) -> list[str]:
        """Return the prompt as it comes back from other languages.

        Real terms make the trip, since a translator mangles [X] and [Y].
        """
        pairs, found = learning.pairs[:PARAPHRASED_FACTS], []
        texts = [fill(prompt, *pair).replace(" .", ".") for pair in pairs]
        for language in self.settings.paraphrase:
            back = [trip.back for trip in self._round_trips(texts, ENGLISH, language)]
            for _, sentence in with_placeholders(back, pairs):
                with suppress(RelgridError):
                    found.append(as_prompt(re.sub(r"\s*\.$", "", sentence)))
        return found

    @cached_property
    def _round_trips(self) -> RoundTrips:
        machine = self.settings.part(MachineSettings)
        chosen = TranslateSettings(**machine, model=self.settings.translator, scorer=self.scorer)
        return RoundTrips(chosen, Cache(cache_root(chosen.cache)), "--translator")
