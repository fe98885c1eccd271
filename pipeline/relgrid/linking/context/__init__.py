"""Judge how well each candidate link fits its two texts."""
