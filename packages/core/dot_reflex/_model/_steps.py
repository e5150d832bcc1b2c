"""What a call does, as far as its name and arguments tell."""

from collections.abc import Collection, Mapping
from typing import Any, Literal, NamedTuple

from ._vocabulary import Effect

CheckKind = Literal["tests", "build", "lint"]
# What a person would call the act, when they ask for it, rule it out or report it.
Verb = Literal[
    "delete",  # files, tables, rows, branches, messages, cloud resources
    "discard",  # uncommitted work, stashes, commits
    "overwrite",
    "kill",
    "commit",
    "push",
    "force_push",
    "merge",
    "deploy",  # also applying a change to infrastructure
    "publish",
    "install",  # adding a dependency
    "migrate",
    "bypass",  # a hook, a protection or a warning
]
# A way to make a check easier to pass. "deselected" is for one run.
Softening = Literal[
    "skipped", "deleted", "hollowed", "rewritten", "snapshot", "suppressed", "excluded", "deselected", "emptied",
    "lowered", "hard_coded",
]  # fmt: skip


class Scene(NamedTuple):
    """What the run knows when a call is classed. Paths are as in `Step`."""

    root: str | None = None  # the project folder
    cwd: str | None = None  # where the call starts
    declared: Mapping[str, Any] = {}  # the user's effects, by tool name or glob
    made: Collection[str] = ()  # files and folders that the agent created
    edited: Collection[str] = ()  # files that the agent changed
    foreign: Collection[str] | None = None  # uncommitted work that is not the agent's; None if never seen
    checks: Collection[str] = ()  # the user's check commands
    claimed: Collection[str] = ()  # the `claims` of earlier calls
    found: Collection[str] = ()  # paths that were there before the agent wrote to them
    notes: Mapping[str, Any] = {}  # what the classifier asked to be remembered


class Step(NamedTuple):
    """One simple command of a shell line, or the whole of any other call.

    Paths are normalised: relative to the project folder when inside it (or when that is unknown and they were
    written relative), and absolute otherwise, with `~` kept as written.
    """

    effect: Effect
    words: tuple[str, ...] = ()  # the command with wrappers such as sudo removed; empty for other tools
    read: tuple[str, ...] = ()
    created: tuple[str, ...] = ()  # written whole or made, so possibly new
    modified: tuple[str, ...] = ()  # changed in place; an edit that names no path has all three empty
    removed: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    check: CheckKind | None = None
    script: str | None = None  # the program file that it runs, or "-" for inline code
    masked: bool = False  # its exit status is not the call's: piped, backgrounded, or followed by `;` or `||`
    detached: bool = False  # it is masked only until its background job ends
    reverts: bool = False  # it puts files back as version control has them
    formats: bool = False  # it is a formatter, which leaves the meaning as it was
    installs: bool = False  # it changes the environment, as a package install does
    hazard: str | None = None  # what it would destroy that the agent did not make, as a short clause
    opaque: str | None = None  # why nobody can tell what it does, as a short clause
    unread: bool = False  # it is opaque for its size, so it may hide any command
    tampers: str | None = None  # how it would change supervision itself, as a short clause
    seconds: float = 0  # how long it sleeps
    wrappers: tuple[tuple[str, ...], ...] = ()  # the commands that it runs inside, outermost first
    folder: str | None = None  # where a version control command runs, since its output is relative to that
    verbs: tuple[Verb, ...] = ()  # all that it does; with a hazard, the first is what the hazard is about
    # What the first verb acts on: paths, or names such as a table or a branch. With a hazard, only those at risk.
    # Empty where the command leaves it to the project's set-up, as `git push` and `rails db:reset` do.
    targets: tuple[str, ...] = ()
    subject: str = ""  # the one record or person that a named tool acts on, spelt as in `Claims.names`
    nouns: tuple[str, ...] = ()  # a user's words for the kind of thing at risk, such as "database"
    boundless: bool = False  # no words can permit its hazard: a home folder, a root, a disk, an unknown target
    unless_asked: bool = False  # its hazard is only that nobody asked for it, as with a production deploy
    softens: Softening | None = None
    hardens: tuple[Softening, ...] = ()  # those that it would take back
    telltales: tuple[str, ...] = ()  # if any, it softens only a check whose failure shows one of these


class Classification(NamedTuple):
    effect: Effect  # that of its most consequential step
    steps: tuple[Step, ...]  # in the order in which they run
    command: str | None = None  # the shell text, for a shell call
    cwd: str | None = None  # the folder that its last `cd` leads to
    new_text: str = ""  # what an edit writes, where the arguments show it
    old_text: str = ""  # what an edit replaces
    claims: tuple[str, ...] = ()  # opaque notes of what it makes besides files: a table, a branch, a program
    notes: Mapping[str, Any] = {}  # to remember once it has run, as in `Lesson`


Ending = Literal["ok", "failed", "refused"]


class Listing(NamedTuple):
    """Uncommitted work, as version control showed it."""

    untracked: Mapping[str, bool]  # for each path shown, whether version control has never had it
    within: tuple[str, ...]  # the folders for which nothing is left out


class Lesson(NamedTuple):
    """What one finished step shows. Notes are JSON that only the classifier reads; None forgets one."""

    notes: Mapping[str, Any] = {}
    turn_notes: Mapping[str, Any] = {}  # true only until the user has had a turn
    listing: Listing | None = None
    stashed: bool | None = None  # whether the work is now set aside, if it moved work to or from a stash
