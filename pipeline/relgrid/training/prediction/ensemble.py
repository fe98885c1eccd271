"""The mean of several runs' predictions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from relgrid.bundle.schema import CORRECT, INCORRECT
from relgrid.errors import RelgridError


def averaged(tables: Sequence[pa.Table]) -> pa.Table:
    """Return the first table, with the mean of the tables' probabilities and what that predicts."""
    first, keys = tables[0], ["split", "id", "hypothesis"]
    if any(not table.select(keys).equals(first.select(keys)) for table in tables):
        raise RelgridError(
            "The runs read these inputs differently. Name the columns, as with --id-column."
        )
    columns = dict(zip(first.column_names, first.columns, strict=True))
    if "probabilities" not in columns:
        mean = np.mean([table["prediction"].to_numpy() for table in tables], 0)
        return pa.table(columns | {"prediction": mean})
    frames = [pd.DataFrame(table["probabilities"].to_pylist()) for table in tables]
    shares = (pd.concat(frames).groupby(level=0).mean()).astype("float32")
    predicted = shares.idxmax(axis=1)
    if "group" in first.column_names:
        best = (
            shares[CORRECT].groupby([first[key].to_numpy() for key in ("split", "group")]).idxmax()
        )
        predicted = pd.Series(INCORRECT, shares.index).mask(shares.index.isin(best), CORRECT)
    new = {
        "prediction": pa.array(predicted, pa.string()),
        "probabilities": pa.Table.from_pandas(shares, preserve_index=False).to_struct_array(),
    }
    return pa.table(columns | new)
