"""Rows and sentences from the files that people keep them in."""
