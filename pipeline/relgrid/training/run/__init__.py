"""One training run: its loop, its checkpoints and its results."""
