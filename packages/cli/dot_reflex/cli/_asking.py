"""A question at the terminal."""

import typer


def agrees(question: str, *, default: bool) -> bool:
    """With nobody to answer, it is a no."""
    try:
        return typer.confirm(question, default)
    except typer.Abort:
        print()
        return False
