"""The tables of format 1. docs/format.md explains each column."""

import pyarrow as pa

TABLES = ("examples", "triples", "vectors", "facts")

SPAN = pa.struct({"start": pa.int32(), "end": pa.int32()})
LINK = pa.struct(
    dict.fromkeys(("p_start", "p_end", "h_start", "h_end"), pa.int32())
    | dict.fromkeys(("triple_id", "vector_id"), pa.int64())
    | {"forward": pa.bool_(), "score": pa.float32()}
)

TEXT_COLUMNS = dict.fromkeys(("id", "premise", "hypothesis", "label"), pa.string())
OPTIONAL_COLUMNS = {
    "premise_rows": pa.list_(SPAN),
    "annotator_labels": pa.list_(pa.string()),
    "language": pa.string(),
    "group": pa.string(),
    "gold_fact": pa.string(),
}
FOUND_FACT = pa.struct({"fact_id": pa.int64(), "score": pa.float32()})
FACTS = pa.schema({"fact_id": pa.int64(), "text": pa.string(), "vector_id": pa.int64()})
CORRECT, INCORRECT = "correct", "incorrect"
"""The labels of a question's choices."""

TRIPLES = pa.schema(
    {"triple_id": pa.int64()}
    | dict.fromkeys(("head", "relation", "tail", "head_language", "tail_language"), pa.string())
    | {"weight": pa.float32(), "hops": pa.int8()}
    | dict.fromkeys(("via", "sources"), pa.list_(pa.string()))
    | {"sentence": pa.string()}
)
