"""The `relgrid` command."""
