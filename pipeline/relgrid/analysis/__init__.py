"""Ways to look at links and bundles."""
