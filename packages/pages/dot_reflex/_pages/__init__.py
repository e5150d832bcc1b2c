"""Runs as a page: the report, and the live page of `watch` and `serve`."""
