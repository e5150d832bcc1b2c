"""The machine that a supervisor runs on: its folders, settings files, terminal and telemetry."""
