"""The command that mines discourse markers."""

lazy from relgrid.research.markers.mine import mine_markers


def mine(*texts: str, out: str) -> None:
    """
    Args:
        texts: English text files, plain or gzipped, or folders of .txt files.
        out: The .parquet file to write.
    """
    print(mine_markers(texts, out))
