"""The table of relations, and the sentence of a triple."""
