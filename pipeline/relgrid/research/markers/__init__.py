"""Plain text into (first clause, discourse marker, second clause)."""
