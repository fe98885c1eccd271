"""Users' files as shards of pairs: formats, columns, labels, splits and tables."""
