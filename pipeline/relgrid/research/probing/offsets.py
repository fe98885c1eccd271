"""The baseline of induction: a relation as one offset between word vectors."""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

from relgrid.arrays import Array
from relgrid.research.probing.knowledge import Pair
from relgrid.research.probing.negatives import TRUE_TIMES


def offset_confidence(
    vectors: Callable[[Sequence[str]], Array],
    true: Sequence[Pair],
    false: Sequence[Pair],
    asked: Sequence[Pair],
) -> Array:
    """Return confidences from how like the true pairs each pair's offset, head and tail are."""
    heads, tails = (normalize(vectors(side)) for side in zip(*true, *false, *asked, strict=True))
    is_true = np.arange(len(heads)) < len(true)
    features = [(heads * tails).sum(1)]
    for part in (tails - heads, heads, tails):
        # Each pair is compared with the true pairs that share neither of its words.
        apart = np.maximum(heads @ heads[is_true].T, tails @ tails[is_true].T) < 0.9999
        features.append((normalize(part) * normalize(apart @ part[is_true])).sum(1))
    rows, known = np.stack(features, 1), len(true) + len(false)
    regression = LogisticRegression(class_weight={True: TRUE_TIMES, False: 1})
    model = make_pipeline(StandardScaler(), regression).fit(rows[:known], is_true[:known])
    return model.predict_proba(rows[known:])[:, 1]
