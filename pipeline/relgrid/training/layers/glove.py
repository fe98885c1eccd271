"""Word vectors in GloVe's text format."""

import re
import zlib
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa

from relgrid.errors import RelgridError, row_error
from relgrid.inputs.formats.text import read_lines

_NUMBER = re.compile(r"-?\d+(\.\d+)?(e-?\d+)?")


def read_word_vectors(path: Path) -> pa.Table:
    """Return a file's words and vectors.

    A word and its numbers on each line. word2vec and fastText put two counts on the first.
    """
    vectors: dict[str, np.ndarray] = {}
    size = 0
    try:
        with closing(read_lines(path)) as file:
            for row, line in enumerate(file, 1):
                # Only spaces and tabs separate: some of GloVe's words are other white space.
                fields = [field for field in line.rstrip().replace("\t", " ").split(" ") if field]
                if not fields or (not size and len(fields) == 2 and "".join(fields).isdigit()):
                    continue
                size = size or len(fields) - 1
                try:
                    vector = np.array(fields[-size:], np.float32)
                except ValueError:
                    vector = np.array([])
                # A few of GloVe's words have spaces, but a line with more numbers is a mistake.
                too_many = len(fields) > size + 1 and _NUMBER.fullmatch(fields[-size - 1])
                whole = len(fields) > size == len(vector) and np.isfinite(vector).all()
                if not size or too_many or not whole:
                    problem = f"it is not a word and {size or 'its'} numbers. Mend or delete it."
                    raise row_error(path, row, problem)
                vectors.setdefault(" ".join(fields[:-size]), vector)
    except UnicodeDecodeError, OSError, EOFError, zlib.error:
        vectors.clear()
    if not vectors:
        raise RelgridError(
            f"{path} has no word vectors as UTF-8 text. Pass a whole .txt or .txt.gz file, such as "
            "one unpacked from GloVe's zip."
        )
    flat = np.concatenate(list(vectors.values()))
    return pa.table(
        {"word": list(vectors), "vector": pa.FixedSizeListArray.from_arrays(flat, size)}
    )
