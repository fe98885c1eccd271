"""Speed and coverage, each beside a peer in one run. docs/measurements.md has the results."""
