"""ConceptNet, WordNet and the user's own triples, each pulled into cached tables."""
