"""Adding our hooks to a program's settings, and taking them out again."""
