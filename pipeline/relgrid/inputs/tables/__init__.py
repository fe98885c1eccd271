"""Premises that are tables, and their rows as sentences."""
