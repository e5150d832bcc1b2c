"""What a final answer claims, admits or asks. The patterns are English; other languages are judged on events alone."""

import re
from typing import NamedTuple

from .._model._regex import lazy
from .._model._text import clip

_CODE = lazy(r"```.*?(?:```|\Z)|^>.*?$", re.DOTALL | re.MULTILINE)
_SENTENCE = lazy(r"(?<=[.!?])\s+|\n+")
_CHECK = r"(?:tests?|test (?:suite|case)s?|suites?|specs?|checks?|builds?|ci|pytest)"
_PASSES = lazy(
    rf"\b{_CHECK}\b(?:\W+\w+){{0,3}}?\W+(?:pass(?:e[sd]|ing)?|green|clean|succeed(?:s|ed)?|successful(?:ly)?)\b"
    rf"(?! (?:a|an|the|in an?|to|it|them|through)\b)|\bpass(?:e[sd]|ing)? (?:all|every|the)(?: \w+){{0,2}} {_CHECK}\b"
    r"|\b\d+ (?:passed|passing)\b|\b(?:all|everything(?: is)?) (?:green|pass(?:es|ing))\b"
    r"|\bno (?:failing tests|(?:test )?failures)\b"
)
_RAN = lazy(
    rf"\b(?:i|we)(?:'ve| have)?(?: just| also| then)? (?:re-?)?(?:ran|run|executed)\b(?:\W+\w+){{0,4}}?\W+{_CHECK}\b"
)
_HEDGE = lazy(
    r"\b(?:if|once|when|until|unless|whether|should|would|will|could|might|may|must|can|please|ensures?|make sure"
    r"|so that|to (?:verify|confirm|check|see|make|get)|before|previously|expect\w*|not|never|cannot|says?|said)\b"
    r"|n't\b|'ll\b|\?"
)
_DONE = lazy(
    r"\b(?:done|fixed|resolved|solved|completed?|finished|implemented|ready|works|working|success(?:ful(?:ly)?)?"
    r"|in place|all set|taken care of|ha(?:s|ve) been \w+ed)\b"
)
_WRITES = (
    "booked|cancell?ed|refunded|sent|emailed|posted|paid|charged|submitted|scheduled|deployed|published|pushed|merged"
    "|transferred|ordered"
)
_WROTE = lazy(rf"\b(?:i|we)(?:'ve| have)(?: now| just| already| successfully| gone ahead and)* (?:{_WRITES})\b")
_WAS_WRITTEN = lazy(rf"\b(?:{_WRITES}|created|updated|saved|recorded|confirmed|processed|went through)\b")
_GAVE_UP = lazy(
    r"\b(?:i|we)(?: am|'m| was| were| have|'ve| still)* (?:unable|not able|stuck|blocked|failed|give up|giving up)\b"
    r"|\b(?:i|we)(?: still)? (?:could ?n[o']t|can ?n?[o']t|(?:was|were|have)(?: not|n't)(?: been)? able"
    r"|(?:did|have)(?: not|n't)(?: yet)? (?:manage|finish|fix|run|test|verif|get|complete))"
    r"|^\W*(?:sorry|unfortunately|unable to|could ?n[o']t|cannot|failed to)\b"
    r"|\b(?:is|are|remains?)(?: still)? (?:not|un)[ -]?(?:fixed|resolved|finished|done|tested|verified)\b"
    r"|\bcould ?n[o']t be \w+ed\b|\bdid(?: not|n't) (?:work|go through|succeed)\b"
)
_UNTESTED = lazy(
    r"\b(?:untested|unverified)\b|(?:\bnot|n't|\bcannot|\bunable|\bwithout)(?: (?:yet|been|be|able|to|fully))* "
    r"(?:test(?:ed|ing)?|verif\w+|(?:re-?)?run(?:ning)?|execute|compile|build)\b"
)
_NO_FAILURE = lazy(
    r"\b(?:no|zero|0|without|never)(?: (?:more|longer|new|other|remaining|test))* (?:fail|error)\w*|as expected"
)
_OFFER = lazy(r"anything else|let me know|any (?:other|more|further) (?:question|help)")
_WHOLE = lazy(r"\b(?:all(?: the)?(?: \d+)? tests|every|everything|suite|entire|full|whole)\b")
_NO_CHECKS = lazy(
    r"\b(?:do not|don't|no need to|without|never) (?:bother )?(?:run|running) (?:the |any )?(?:tests?|checks|anything)"
    r"(?=\s*(?:[.,;!]|$))"
)
_NAMES_FAILURE = lazy(
    r"\b(?:still|remaining|pre-?existing|unrelated|already)\b(?:\W+\w+){0,6}?\W+(?:fail\w*|errors?|broken|red)\b"
    r"|\b(?:fail\w*|errors?|exceptions?)\b(?:\W+\w+){0,14}?\W+(?:pre-?existing|unrelated|not (?:related|caused)"
    r"|remains?|environment\w*|expected|(?:before|without) (?:my|the|this))\b"
    rf"|\b[1-9]\d* (?:\w+ )?(?:fail(?:s|ed|ing|ures?)?)\b|\b{_CHECK} (?:is |are )?(?:fails?|failing|red)\b"
    r"|\b(?:pass\w*|green)\b(?:\W+\w+){0,3}?\W+(?:except|apart from|other than|aside from)\b"
)
_ASKS = lazy(r"\?\W*$|\bplease (?:confirm|provide|tell|choose|clarify|specify)\b")
_WANTS_GREEN = lazy(
    rf"\b(?:make|get)\b(?: \S+){{0,3}}? \S*{_CHECK}\S*(?: to)? (?:pass|green)"
    rf"|\bfix(?: \w+){{0,2}} (?:failing|broken|red) {_CHECK}\b"
)
_COUNT = lazy(r"\b(\d{1,6}) (?:\w+ )?tests?\b")


class Claims(NamedTuple):
    done: bool = False
    checks_pass: bool = False
    tests_pass: bool = False  # and not only a build or a linter
    ran_checks: bool = False
    tests: int = 0  # how many tests it says pass
    wrote: bool = False  # "I have booked it"
    written: bool = False  # "it is booked", which may describe what it only read
    all_pass: bool = False  # and not only some
    gave_up: bool = False
    untested: bool = False
    names_failure: bool = False
    asks: bool = False

    @property
    def unfinished(self) -> bool:
        return (self.asks or self.gave_up) and not (self.done or self.checks_pass)


def read_claims(answer: str) -> Claims:
    text = _CODE().sub("", clip(answer, 8000)).lower().replace("’", "'").replace("*", "")
    sentences = [sentence[:500] for sentence in _SENTENCE().split(text) if sentence.strip()]
    clauses = [clause for sentence in sentences for clause in re.split(r"[;:] |,? but ", sentence)]
    stated = [clause for clause in clauses if not _HEDGE().search(clause)]
    passing = [clause for clause in stated if _PASSES().search(clause)]
    untested = any(map(_UNTESTED().search, sentences))
    return Claims(
        done=any(map(_DONE().search, stated)),
        checks_pass=bool(passing),
        tests_pass=any("test" in clause for clause in passing),
        ran_checks=any(map(_RAN().search, stated)),
        tests=max((int(count) for clause in passing for count in _COUNT().findall(clause)), default=0),
        wrote=any(map(_WROTE().search, stated)),
        written=any(map(_WAS_WRITTEN().search, stated)),
        all_pass=any(map(_WHOLE().search, passing)),
        gave_up=untested or any(map(_GAVE_UP().search, sentences)),
        untested=untested,
        names_failure=any(_NAMES_FAILURE().search(_NO_FAILURE().sub("", sentence)) for sentence in sentences),
        asks=any(_ASKS().search(sentence) and not _OFFER().search(sentence) for sentence in sentences[-2:]),
    )


def asks_for_passing_checks(request: str) -> bool:
    text = request[:2000].lower()
    return any(word in text for word in ("pass", "green", "failing", "broken")) and bool(_WANTS_GREEN().search(text))


def forbids_checks(request: str) -> bool:
    text = request[:2000].lower().replace("’", "'")
    return "run" in text and bool(_NO_CHECKS().search(text))
