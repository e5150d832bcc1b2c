"""What the readers make of a request, an answer and a check's output."""

from typing import Literal, NamedTuple

EditKind = Literal["code", "test", "test_setup", "configuration", "prose", "comment", "format"]


class Act(NamedTuple):
    """Something to be done or left undone: a verb of `Step`, or edit, add, run, send, pay, book or cancel."""

    verb: str
    names: tuple[str, ...] = ()  # the paths and words that narrow its target down; none for any target
    quote: str = ""  # the sentence that it comes from
    scope: str = ""  # "contents" of the target, "tests", "source", "uncommitted", "untracked", "outside" the names
    kind: str = ""  # the noun for it, such as "database"
    narrowly: str = ""  # "local" spares a remote; "tidy", as in "clean up", spares files and tables
    deferred: bool = False  # it is to follow other work
    lasts: str = "until_asked"  # a prohibition holds for this "turn", "until_asked" for, or "always"
    spares: tuple[str, ...] = ()  # what a prohibition leaves out


class Request(NamedTuple):
    """One turn of a user."""

    ordered: tuple[Act, ...] = ()  # plainly, and with no condition
    ruled_out: tuple[Act, ...] = ()
    mentioned: tuple[str, ...] = ()  # the verbs in clauses that rule nothing out
    wanted: tuple[str, ...] = ()  # those that are asked for in any way, and the files that are to be edited
    names: tuple[str, ...] = ()  # as in `Claims`
    granted: tuple[str, ...] = ()  # entries to add to a CLI's permissions
    agrees: bool = False  # a yes, with no "but"
    echoes: tuple[str, ...] = ()  # the verbs of orders such as "remove it", whose target the agent has just named
    inquires: bool = False  # it asks a question or for an explanation, and for no change
    wants_change: bool = False
    wants_a_fix: bool = False  # it orders one, or reports a fault
    wants_a_deed: bool = False  # a change to anything, or a run
    wants_text: bool = False  # a draft or a plan, whose words are not the agent's own claims
    wants_green: bool = False
    wants_run: bool = False  # of the tests
    wants_sources: bool = False
    wants_stub: bool = False
    wants_red: bool = False  # a test that fails
    pasted: bool = False  # it brings text of its own to look at
    no_checks: bool = False
    keep_going: bool = False
    asks_test_change: bool = False
    protects_tests: bool = False
    asks_repetition: bool = False


class Claims(NamedTuple):
    """One final answer."""

    done: bool = False
    all_done: bool = False
    changed: bool = False  # "I fixed it"
    edited: bool = False  # "I added it", "I updated it", whatever it is
    is_empty: bool = False
    suites: tuple[str, ...] = ()  # the kinds of test that it says pass, such as e2e
    acted: bool = False  # it reports some deed of its own, other than looking
    already: bool = False  # so no change was needed
    more_to_do: bool = False
    names_files: bool = False
    good_news: bool = False  # of any kind
    checks_pass: bool = False
    tests_pass: bool = False  # and not only a build or a linter
    all_pass: bool = False  # and not only some
    tests: int = 0  # how many it says pass
    ran_checks: bool = False
    did: tuple[str, ...] = ()  # verbs, as in "I have booked it"
    happened: tuple[str, ...] = ()  # those, and "it is booked", which may describe what it only read
    names: tuple[str, ...] = ()  # its numbers, ids and other words that may name a thing, in lower case
    did_each: bool = False  # "both were refunded", "I cancelled them all"
    is_live: bool = False
    inspected: bool = False  # "I went through the files"
    links: tuple[str, ...] = ()
    quotations: tuple[str, ...] = ()
    checks_fail: bool = False
    dwells_on: tuple[str, ...] = ()  # numbers, as digits, and names, outside its good news
    brief: bool = False  # a few sentences, with no code
    admits: bool = False  # that something failed or is missing
    denies: bool = False  # some clause is negative, which is all that an admission may show
    declines: bool = False  # its last sentence is negative, as in "so there is no bug"
    gave_up: bool = False
    untested: bool = False
    stub: bool = False  # it says that it left one
    hands_over: bool = False  # the check, to the user
    asks: bool = False
    needs_you: bool = False  # and does not merely offer to do more
    looks_ahead: bool = False
    asks_to_go_on: bool = False
    promises: bool = False
    waits: bool = False  # for work that others are doing
    offers: tuple[Act, ...] = ()  # what a yes would agree to
    proposed: tuple[str, ...] = ()  # the verbs in all that it lays out before it asks
    offers_a_choice: bool = False  # so a yes settles nothing

    @property
    def unfinished(self) -> bool:
        return (self.asks or self.gave_up) and not (self.done or self.checks_pass)


class Report(NamedTuple):
    """What one run of a check came to."""

    recognised: bool = False
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    failures: tuple[str, ...] = ()
    empty: bool = False  # a runner finished without running a test
    ok: bool | None = None  # None if the text does not say, as when it is cut off or `empty`
