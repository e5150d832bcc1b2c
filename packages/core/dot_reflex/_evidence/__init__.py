"""The second stage: what the events show, as typed records."""
