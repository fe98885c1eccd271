"""Which relations each method reads out of WordNet's synsets and pointers."""

from collections.abc import Iterator

import numpy as np

from relgrid.arrays import Array, best_of_each, join, stack
from relgrid.graph import scores
from relgrid.graph.store import NOUN, narrow
from relgrid.graph.tables import (
    Families,
    Reach,
    Senses,
)
from relgrid.graph.wordnet_tables import SynsetPaths, WordNet

MAX_ANCESTOR_HOPS = 7
GENERAL_DEPTH = 2
"""Nouns this near the root are too general: entity, abstraction, object, attribute."""
GENERAL_SIZE = 12_000
"""So are those with more descendants: whole, living thing, organism. Person has 10,296."""
FAMILY_SIZES = (GENERAL_SIZE, 2_500, 400, 400)
"""The most descendants that a parent may have, for siblings 2 to 5 steps below it. WordNet
divides small families finely: five steps lie between saxophone and musical instrument."""


class Rules:
    """A path is a table of source, target and hops between synsets."""

    def __init__(self, wordnet: WordNet, terms: Array, first_node: int, wide: bool) -> None:
        """Prepare the rules.

        `terms` numbers each sense's term; synset 0 is the node `first_node`.
        """
        self.wordnet, self.first_node, self.wide = wordnet, first_node, wide
        senses = wordnet.senses
        self.all_senses = senses.plus(
            term=terms,
            pos=wordnet.pos[senses.synset],
            score=scores.commonness(terms, senses.count, senses.rank, senses.is_name),
            used=wide | ~(senses.is_name | senses.is_phrase),
        )
        self.used = self.all_senses.where(self.all_senses.used)
        numbers = np.arange(len(wordnet.pos), dtype=np.int32)
        self.itself = SynsetPaths(source=numbers, target=numbers).plus(hops=0)
        lineage = _closure(self._step("hypernyms", "instance_hypernyms"), 32)
        self.descendants = np.bincount(lineage.target, minlength=len(numbers))
        self.general = self._too_general(lineage) & wide

    def senses(self) -> Senses:
        used = self.used
        return Senses(
            term=used.term, node=used.synset + self.first_node, pos=used.pos, score=used.score
        )

    def reach(self) -> Iterator[tuple[str, Reach]]:
        """Yield (relation, rows of the table `reach`)."""
        for relation, paths in self._paths():
            rows = Reach(self._by_term(paths))
            yield relation, rows.plus(score=rows.score * scores.distance(rows.hops))
        yield "Antonym", self._between_terms(self.wordnet.pointers("antonyms"))
        if self.wide:
            yield "DerivedFrom", self._between_terms(self.wordnet.pointers("pertainyms"))
            kin = self.wordnet.pointers("derivationally_related_forms")
            lengths = np.fromiter(map(len, self.wordnet.terms), np.int32)
            longer = lengths[kin.source] - lengths[kin.target]
            yield "DerivedFrom", self._between_terms(kin.where(longer > 0))
            yield "EtymologicallyRelatedTo", self._between_terms(kin.where(longer == 0))

    def families(self) -> Families:
        """Return the table `families`.

        A branch is the parent's child that a term descends from, or is.
        """
        parents = self._step("hypernyms", *(["instance_hypernyms"] if self.wide else []))
        families = parents.plus(branch=parents.source)
        if self.wide:
            levels = [families.where(~self.general[families.target])]
            for largest in FAMILY_SIZES:
                above = levels[-1].where(self.descendants[levels[-1].target] <= largest)
                levels.append(_chain(parents, above))
            families = stack(levels)
            # Italian and French are siblings as Italy and France are, but not siblings of these.
            places = self._by_synset(self.wordnet.pointers("pertainyms")).plus(hops=0)
            borrowed = _chain(places.where(self.wordnet.pos[places.target] == NOUN), families)
            borrowed.target += len(self.general)
            heads = self._heads()
            families = stack([families, borrowed, heads.plus(branch=heads.source)])
        return Families(self._by_term(families))

    def _paths(self) -> Iterator[tuple[str, SynsetPaths]]:
        yield "Synonym", self.itself.plus(hops=1)
        ancestors = _closure(self._step("hypernyms"), MAX_ANCESTOR_HOPS)
        ancestors = ancestors.where(~self.general[ancestors.target])
        yield "IsA", ancestors
        if not self.wide:
            return
        classes = self._step("instance_hypernyms")
        classes = stack([classes, _chain(classes, ancestors)])
        near = (classes.hops <= MAX_ANCESTOR_HOPS) & ~self.general[classes.target]
        yield "InstanceOf", classes.where(near)
        yield "SimilarTo", self._step("similar_tos", "verb_groups", "also_sees")
        yield "PartOf", _closure(self._step("part_holonyms"), 2)
        yield "MemberOf", self._step("member_holonyms")
        yield "MadeOf", _reverse(self._step("substance_holonyms"))
        yield "Entails", self._step("entailments")
        yield "Causes", self._step("causes")
        yield "RelatedTo", self._step("attributes")
        yield "HasContext", self._step("topic_domains")
        # Huge is like large, the opposite of small, which tiny is like.
        cluster = stack([self.itself, self._heads()])
        opposites = self._by_synset(self.wordnet.pointers("antonyms")).plus(hops=2)
        yield "Antonym", _chain(_chain(cluster, opposites), _reverse(cluster))

    def _step(self, *kinds: str) -> SynsetPaths:
        return self.wordnet.pointers(*kinds).plus(hops=1)

    def _heads(self) -> SynsetPaths:
        """Return the paths from each satellite adjective to the head of its cluster."""
        similar = self._step("similar_tos")
        return similar.where(self.wordnet.satellite[similar.source])

    def _too_general(self, lineage: SynsetPaths) -> Array:
        is_root = np.bincount(lineage.source, minlength=len(self.descendants)) == 0
        shallow = is_root.copy()
        shallow[lineage.source[is_root[lineage.target] & (lineage.hops <= GENERAL_DEPTH)]] = True
        return (self.wordnet.pos == NOUN) & (shallow | (self.descendants > GENERAL_SIZE))

    def _by_synset(self, pointers: SynsetPaths) -> SynsetPaths:
        synset = self.all_senses.synset
        return _shortest(
            SynsetPaths(source=synset[pointers.source], target=synset[pointers.target]).plus(hops=1)
        )

    def _by_term(self, paths: SynsetPaths) -> Senses:
        """Return one row for each word of each path's source."""
        path, sense = join(paths.source, self.used.synset)
        rows = Senses({name: self.used[name][sense] for name in ("term", "pos", "score")})
        rows |= {name: paths[name][path] for name in paths.keys() & {"hops", "branch"}}
        return narrow(rows.plus(node=paths.target[path] + self.first_node))

    def _between_terms(self, pointers: SynsetPaths) -> Reach:
        head, tail = self.all_senses.take(pointers.source), self.all_senses.take(pointers.target)
        rows = Reach(term=head.term, pos=head.pos, score=head.score * tail.score, node=tail.term)
        return narrow(rows.plus(hops=1).where(head.used & tail.used))


def _chain(first: SynsetPaths, second: SynsetPaths) -> SynsetPaths:
    i, j = join(first.target, second.source)
    return second.take(j).plus(source=first.source[i], hops=first.hops[i] + second.hops[j])


def _reverse(paths: SynsetPaths) -> SynsetPaths:
    return paths.plus(source=paths.target, target=paths.source)


def _shortest(paths: SynsetPaths) -> SynsetPaths:
    return paths.take(best_of_each(paths.source.astype(np.int64) << 32 | paths.target, -paths.hops))


def _closure(steps: SynsetPaths, limit: int) -> SynsetPaths:
    levels = [steps]
    while len(levels) < limit and levels[-1].size:
        levels.append(_chain(levels[-1], steps))
    return _shortest(stack(levels))
