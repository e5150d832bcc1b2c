"""How long the programs wait for a hook, as installed, and our own deadlines below that."""

TIMEOUT, DEADLINE = 60, 45
ANSWER_TIMEOUT, ANSWER_DEADLINE = 600, 585  # the user's checks run then


def words_in(arguments: list[str]) -> list[str]:
    return [part for argument in arguments for part in argument.split("=", 1)]


def seconds_in(text: str) -> float | None:
    try:
        return float(text) if 0 < float(text) <= 86_400 else None
    except ValueError:
        return None


def deadline_in(arguments: list[str]) -> float | None:
    words = words_in(arguments)
    given = [seconds_in(word) for flag, word in zip(words, words[1:], strict=False) if flag == "--deadline"]  # noqa: RUF007
    return next(filter(None, reversed(given)), None)
