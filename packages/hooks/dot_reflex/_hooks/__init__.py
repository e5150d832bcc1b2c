"""Sessions of coding CLIs: the hook process, the run that it carries on, and installing it."""
