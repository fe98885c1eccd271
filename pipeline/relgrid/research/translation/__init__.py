"""Translating a data set's hypotheses, and checking the result by translating back."""
