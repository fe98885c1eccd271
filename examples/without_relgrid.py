"""Read a bundle with no relgrid installed: python examples/without_relgrid.py BUNDLE

Each function gives the id, sentence and vector of every link in the dev split.
"""

import sys


def with_pandas(bundle):
    import pandas as pd

    examples = pd.read_parquet(f"{bundle}/examples/split=dev", columns=["id", "links"])
    links = examples.explode("links").dropna()
    links["vector_id"] = [link["vector_id"] for link in links["links"]]
    joined = links.merge(pd.read_parquet(f"{bundle}/vectors"), on="vector_id")
    return list(joined[["id", "text", "embedding"]].itertuples(index=False))


def with_polars(bundle):
    import polars as pl

    examples = pl.scan_parquet(f"{bundle}/examples/*/*.parquet", hive_partitioning=True)
    links = examples.filter(split="dev").select("id", "links").explode("links").unnest("links")
    joined = links.join(pl.scan_parquet(f"{bundle}/vectors/*.parquet"), on="vector_id")
    return joined.select("id", "text", "embedding").collect().rows()


def with_duckdb(bundle):
    import duckdb

    query = """
        SELECT id, text, embedding
        FROM (SELECT id, unnest(links).vector_id AS vector_id
              FROM read_parquet(?) WHERE split = 'dev')
        JOIN read_parquet(?) USING (vector_id)"""
    files = [f"{bundle}/examples/*/*.parquet", f"{bundle}/vectors/*.parquet"]
    return duckdb.execute(query, files).fetchall()


if __name__ == "__main__":
    for read in (with_pandas, with_polars, with_duckdb):
        rows = read(sys.argv[1])
        example, text, vector = min(rows, key=lambda row: row[:2])
        print(f"{read.__name__}: {len(rows)} links; {example}: {text}, {vector[0]:.5f}")
