"""Replayed runs in a terminal, and saving the report."""
