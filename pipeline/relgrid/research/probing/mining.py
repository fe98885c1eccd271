"""Prompts from sentences that hold both terms of a fact: the words that stand between them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise, permutations

from relgrid.research.probing.knowledge import Pair, RelationProbes
from relgrid.text.terms import fold
from relgrid.text.tokens import folded_words, tokenize

MAX_BETWEEN = 8
_BETWEEN = re.compile(r"\[X\][^\[\]{}]+\[Y\]|\[Y\][^\[\]{}]+\[X\]")
_PLAIN = re.compile(r"\[.\]( [a-z]+){1,4} \[.\]")
Words = tuple[str, ...]


def with_placeholders(
    sentences: Iterable[str], pairs: Sequence[Pair]
) -> Iterator[tuple[Pair, str]]:
    """Yield each sentence that has a pair's two terms, with [X] and [Y] in their places."""
    terms = sorted({term for pair in pairs for term in pair})
    spelled = dict(zip(terms, map(tuple, folded_words(terms)), strict=True))
    wanted: dict[tuple[Words, Words], list[Pair]] = defaultdict(list)
    for pair in dict.fromkeys(pairs):
        wanted[spelled[pair[0]], spelled[pair[1]]].append(pair)
    phrases, lengths = set(spelled.values()), defaultdict(set)
    for phrase in filter(None, phrases):
        lengths[phrase[0]].add(len(phrase))
    stream = iter(sentences)
    while batch := list(islice(stream, 4096)):
        tokens = tokenize(batch)
        words = list(map(fold, tokens.words))
        for text, (first, last) in zip(batch, pairwise(tokens.offsets.tolist()), strict=True):
            mentions = [
                (phrase, tokens.starts[at], tokens.ends[at + size - 1])
                for at in range(first, last)
                for size in lengths.get(words[at], ())
                if at + size <= last and (phrase := tuple(words[at : at + size])) in phrases
            ]
            for (head, a, b), (tail, c, d) in permutations(mentions, 2):
                for pair in wanted.get((head, tail), ()):
                    if b <= c:
                        yield pair, f"{text[:a]}[X]{text[b:c]}[Y]{text[d:]}"
                    elif d <= a:
                        yield pair, f"{text[:c]}[Y]{text[d:a]}[X]{text[b:]}"


def mined_prompts(known: RelationProbes, evidence: dict[Pair, list[str]], count: int) -> list[str]:
    """Return the prompts that the most heads share. Only the probes of `known` have a say."""
    heads: dict[str, set[str]] = defaultdict(set)
    for pair in known.pairs:
        for match in filter(None, map(_BETWEEN.search, evidence.get(pair, ()))):
            if len(words := match[0].split()) <= MAX_BETWEEN + 2:
                heads[" ".join(words)].add(pair[0])
    # Names and numbers around one head alone tend to give its answer away.
    shared = [text for text in heads if len(heads[text]) > 1 or _PLAIN.fullmatch(text)]
    return [f"{text} ." for text in sorted(shared, key=lambda text: -len(heads[text]))[:count]]
