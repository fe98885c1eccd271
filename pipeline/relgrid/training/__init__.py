"""One training loop over bundles, its models, and grids of runs."""
