"""The commands. Each imports what it needs when it runs. cli.py has their summaries."""
