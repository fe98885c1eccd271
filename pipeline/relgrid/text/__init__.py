"""Words, terms and languages, spelled alike in graphs and in texts."""
