"""How long the programs wait for a hook, as installed, and our own deadlines below that."""

TIMEOUT, DEADLINE = 60, 45
ANSWER_TIMEOUT, ANSWER_DEADLINE = 600, 585  # the user's checks run then
