"""Running the user's checks, and reading what test runners print."""
