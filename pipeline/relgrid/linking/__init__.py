"""From texts to mentions of graph terms, and from mentions to links."""
