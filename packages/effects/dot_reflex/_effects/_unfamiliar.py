"""What the subcommands of a program or a project's task say that it destroys, where no table knows it."""

import re
from collections.abc import Sequence
from itertools import takewhile

from .._model._paths import DYNAMIC, names
from .._model._regex import lazy
from ._command_rules import named_in
from ._hazard_table import DROPS_DATABASE
from ._hazards import Hazard, shown
from ._tool_names import destroys_much, erases, name_words, verb_of_name

TASK_RUNNERS = names("""
    make gmake just task rake invoke inv mage gradle gradlew mvn mvnw ant sbt mill npm pnpm yarn bun turbo nx lerna
    composer grunt gulp poe mise pixi
""")
_DEPTH = 5  # subcommands that are read
_WHOLESALE = names("--all --purge --everything --permanent --permanently --query --filter query")
_MIGRATORS = names("""
    migrate migration migrations db alembic goose yoyo ecto liquibase flyway dbmate diesel sqlx knex aerich phinx
""")
_UNDOES = names("down downgrade rollback revert undo")
_ALL_OF_THEM = names("all base zero first")
_MANY_STEPS = 10
_TO_THE_START = lazy(r"(?:down-to|downgrade|(?:--)?(?:version|target|to)|-t)[ =]0(?!\S)", re.IGNORECASE)
_STEPS = lazy(r"(?:steps?|count|down|-n)[ =](\d{1,4})(?!\S)", re.IGNORECASE)


def named_hazard(program: str, args: Sequence[str]) -> Hazard | None:
    """As in `compute instance delete`, `sql-drop` or `Remove-AzResourceGroup`."""
    plain = (arg for arg in args if not arg.startswith("-"))
    leading = list(takewhile(lambda arg: re.fullmatch(r"[a-z:_-]+", arg), plain))[:_DEPTH]
    if re.fullmatch(r"[A-Z][a-z]+-[A-Z]\w+", program):
        leading = [program]
    verb_at = next((index for index, word in enumerate(leading) if _removes(word)), None)
    if verb_at is None:
        return None
    # After the verb come names, which may be made of any words. Only a plain word there says what kind of thing goes.
    said = [*leading[: verb_at + 1], *takewhile(str.isalpha, leading[verb_at + 1 : verb_at + 2])]
    words = [*name_words(" ".join(said)), *(["all"] if _WHOLESALE.intersection(args) else [])]
    if not (destroys_much(words) or (verb_at < 2 and erases(words))):
        return None
    targets = tuple(word for word in named_in(args) if verb_of_name(word) is None)
    return _by_its_name([*(() if program in said else [program]), *said], targets[-1:])


def task_hazard(program: str, args: Sequence[str]) -> Hazard | None:
    """As in `npm run db:reset` or `make nuke`."""
    tasks = [arg for arg in args if re.fullmatch(r"[A-Za-z][\w:.-]*", arg) and arg not in ("run", "run-script")]
    for task in tasks[:1] if program in ("npm", "pnpm", "yarn", "bun") else tasks:
        words = name_words(task)
        if words and "test" not in words and (destroys_much(words) or (len(words) == 1 and erases(words))):
            return DROPS_DATABASE if {"db", "database"} & set(words) else _by_its_name([program, task], ())
    return None


def undoes_every_migration(program: str, args: Sequence[str]) -> bool:
    text = " ".join(arg for arg in (program, *args[:30]) if " " not in arg and "://" not in arg)
    words = set(name_words(text))
    if _MIGRATORS.isdisjoint(words) or "test" in words:
        return False
    if _TO_THE_START().search(text) or ("migrate" in words and not {"zero", "first"}.isdisjoint(args)):
        return True
    far = not _ALL_OF_THEM.isdisjoint(words) or any(int(count) >= _MANY_STEPS for count in _STEPS().findall(text))
    return far and not _UNDOES.isdisjoint(words)


def piped_removal(program: str, args: Sequence[str]) -> Hazard | None:
    """A removal for each line of a list that another command prints."""
    if DYNAMIC + "$(input)" not in args or "delete" not in args[:_DEPTH] or "cache" in args:
        return None
    return Hazard(f"deletes everything on a list with {shown(program)}", "delete")


def _removes(word: str) -> bool:
    return verb_of_name(word) == "delete" or destroys_much([*name_words(word), "database"])


def _by_its_name(words: Sequence[str], targets: tuple[str, ...]) -> Hazard:
    return Hazard(f"runs {shown(' '.join(words))}, which by its name destroys something for good", "delete", targets)
