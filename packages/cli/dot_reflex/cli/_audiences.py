"""Who each command is for. `--help` and docs/commands.md list them under these headings."""

# Each heading ends in "Commands", which scripts that read `--help` look for.
_AUDIENCES = {
    "Coding CLI Commands": """
        install doctor status why undo watch report replay snooze checks trust uninstall hook checkpoints context
    """,
    "Framework Commands": "demo pending approve deny conformance route logs config",
    "Production Commands": "serve test decide eval receipts",
}
AUDIENCE_OF = {command: heading for heading, commands in _AUDIENCES.items() for command in commands.split()}
