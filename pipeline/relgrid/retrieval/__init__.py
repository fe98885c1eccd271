"""Free-text facts, and finding those that bear on a pair."""
