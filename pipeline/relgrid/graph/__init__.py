"""The sources' tables compiled into one memory-mapped index."""
