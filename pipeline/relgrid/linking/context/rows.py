"""What a premise of many sentences, such as a table, does to the odds of a link.

The fit has seen single sentences. Among many, some word is always faintly like the hypothesis's, so
a link needs more: strength in the graph, a telling relation, or a row that the hypothesis is about.
These numbers were set by reading links of InfoTabS's training split, and are not fitted.
"""

import numpy as np

from relgrid.arrays import Array, distinct
from relgrid.linking.context.candidates import Candidates
from relgrid.text.ids import combine_ids

MANY = 6
"""From this many sentences on, the shift counts in full."""
STRONG = 0.4
WEAKNESS, LOOSE, TELLING, MATCHED_ROW = 1.8, -1.6, 0.2, 0.8
_TELLING = (
    "IsA", "InstanceOf", "MannerOf", "Synonym", "SimilarTo", "Antonym", "PartOf", "FormOf",
    "DerivedFrom", "SpellingOf",
)  # fmt: skip


def row_shift(candidates: Candidates) -> Array:
    """Return what to add to each candidate's log-odds. It is 0 for a premise of one sentence."""
    links, words = candidates.links, candidates.context.words
    rows = candidates.context.premise_sentences[links.pair]
    if (rows == 1).all():
        return np.zeros(links.size)
    shared = words.where(words.is_content & words.has_lemma)
    shared = shared.take(distinct(combine_ids(shared.sentence, shared.lemma))[0])
    same = distinct(combine_ids(shared.text, shared.lemma))[1]
    # A title stands in every row, and so marks none.
    marks = np.bincount(shared.sentence, np.bincount(same)[same] <= 2, words.sentence[-1] + 1)
    own = candidates.p.has_lemma
    is_matched = marks[words.sentence[candidates.p.last]] > own
    shift = WEAKNESS * np.log((links.score / STRONG).clip(0.01, 1))
    shift += np.where(candidates.has_relation(*_TELLING), TELLING, LOOSE)
    return (shift + MATCHED_ROW * is_matched) * (np.log(rows) / np.log(MANY)).clip(max=1)
