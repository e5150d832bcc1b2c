"""The errors a user can meet. Each message is one line that says what to fix."""


class ReflexError(Exception):
    """Base of every error that dot-reflex raises on purpose."""


class InputError(ReflexError, ValueError):
    """An event, a file, a setting or an argument is not valid."""


class StoreError(ReflexError):
    """Receipts or saved state could not be read or written."""


class WorkspaceError(ReflexError):
    """A checkpoint could not be taken or restored."""
