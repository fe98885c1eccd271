"""Using finished runs: labelling new pairs, and comparing answers."""
