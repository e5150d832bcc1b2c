"""The first stage: events, verdicts, settings and the ports. Every other part speaks in these terms."""
