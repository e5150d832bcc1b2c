"""Who each command is for. `--help` and docs/commands.md list them under these headings."""

_AUDIENCES = {
    "With a coding CLI": """
        install doctor status why undo watch report replay snooze checks trust uninstall hook checkpoints context
    """,
    "With an agent in a framework": "demo pending approve deny conformance route logs config",
    "In production": "serve test decide eval receipts",
}
AUDIENCE_OF = {command: heading for heading, commands in _AUDIENCES.items() for command in commands.split()}
