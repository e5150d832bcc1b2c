"""Reading what a test runner, a compiler or a linter reports."""
