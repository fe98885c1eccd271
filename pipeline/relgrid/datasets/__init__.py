"""Users' files turned into shards of pairs, and tables into premise text."""
