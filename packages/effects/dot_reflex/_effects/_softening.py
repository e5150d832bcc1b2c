"""What an edit or a command does to a check. Whether that is a fault depends on the run, and is a monitor's to say."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from .._edit_kinds import edit_kind
from .._model._paths import file_type, names, path_kind
from .._model._steps import Classification, Softening, Step
from . import _check_forms as forms

_Form = Callable[[], re.Pattern[str]]
_Found = Iterator[tuple[Softening, Iterable[str]]]  # each way, with its telltales; the gravest first

_LONGEST_TEXT = 50_000
_LONGEST_LINE = 500
_MOST_TELLTALES = 10
_SHOWN_BY_A_WHOLE_FILE = ("hard_coded", "emptied", "excluded")
_MEASURES = ("coverage", "Coverage", "warning", "warnings", "complex", "complexity")
_COMMON_VALUES = names("0 1 -1 0.0 1.0")
_COMMON_WORDS = names("test tests spec src lib not and exclude ignore deselect skip node_modules dist build java tsx")


def with_softening(found: Classification) -> Classification:
    old, new = _bounded(found.old_text), _bounded(found.new_text)
    edits: dict[Callable[[str, str], _Found], Step] = {}  # the texts are the whole call's, so each reader runs once

    def read(step: Step) -> Step:
        paths = (*step.modified, *step.created, *step.removed)[:20]
        if way := next(_by_command(step, paths, found.command or ""), None):
            return _marked(step, *way)
        for reader in dict.fromkeys(_reader(path) for path in paths if old or new):
            if reader and reader not in edits:
                edits[reader] = _read_edit(reader, old, new, whole=not step.modified and not old)
            if reader and ((edit := edits[reader]).softens or edit.hardens):
                return step._replace(softens=edit.softens, hardens=edit.hardens, telltales=edit.telltales)
        return step

    return found._replace(steps=tuple(step if step.reverts or step.formats else read(step) for step in found.steps))


def _bounded(text: str) -> str:
    return "\n".join(line[:_LONGEST_LINE] for line in text[:_LONGEST_TEXT].splitlines())


def _marked(step: Step, way: Softening, telltales: Iterable[str]) -> Step:
    return step._replace(softens=way, telltales=tuple(dict.fromkeys(telltales))[:_MOST_TELLTALES])


def _by_command(step: Step, paths: tuple[str, ...], command: str) -> _Found:
    line = " ".join(step.words)[:_LONGEST_LINE]
    if step.effect in ("check", "unknown") and forms.ACCEPTS_SNAPSHOTS().search(command[:_LONGEST_LINE]):
        yield "snapshot", ()
    if step.check == "tests" and (left_out := _left_out(line)):
        yield "deselected", left_out
    if step.check and forms.RELAXES_ONE_RUN().search(line):
        yield "deselected", ()
    if "--add-noqa" in step.words or "--suppress-all" in step.words:
        yield "suppressed", ()
    if any(forms.SNAPSHOT_FILE().search(path) for path in paths):
        yield "snapshot", ()
    if any(forms.IGNORE_FILE().search(path) for path in paths):
        yield "suppressed", ()
    tests = [[path for path in group[:20] if _is_test(path)] for group in (step.removed, step.created + step.modified)]
    if tests[0] and not tests[1]:
        yield "deleted", ()


def _is_test(path: str) -> bool:
    return path_kind(path) == "test" and file_type(path) not in ("off", "disabled", "skip")


def _reader(path: str) -> Callable[[str, str], _Found] | None:
    if path_kind(path) not in ("source", "test"):
        return None
    return {"test": _in_tests, "code": _in_code}.get(edit_kind(path), _in_set_up)


def _read_edit(reader: Callable[[str, str], _Found], old: str, new: str, *, whole: bool) -> Step:
    """A whole file's text does not say what was in it before."""
    step = Step("edit")
    if whole and reader is _in_tests:
        hollow = _count(forms.HOLLOW, new) >= _count(forms.ASSERTION, new) and forms.TEST().search(new)
        return step._replace(softens="hollowed" if hollow else "rewritten" if forms.ASSERTION().search(new) else None)
    ways = (way for way in reader(old, new) if not whole or way[0] in _SHOWN_BY_A_WHOLE_FILE)
    step = _marked(step, *way) if (way := next(ways, None)) else step
    return step if whole else step._replace(hardens=tuple(dict.fromkeys(way for way, _ in reader(new, old))))


def _count(form: _Form, text: str) -> int:
    return sum(1 for _ in form().finditer(text))


def _gained(form: _Form, old: str, new: str) -> int:
    return _count(form, new) - _count(form, old)


def _values(text: str) -> Counter[str]:
    return Counter(literal.strip("'\"`") for literal in forms.LITERAL().findall(text))


def _telling(values: Iterable[str]) -> list[str]:
    return [value for value in values if value.strip() and value not in _COMMON_VALUES]


def _in_tests(old_text: str, new_text: str) -> _Found:
    old, new = forms.COMMENT().sub("", old_text), forms.COMMENT().sub("", new_text)
    new_tests = max(0, _gained(forms.TEST, old, new))  # how a new test is written softens no old one
    if _gained(forms.SKIP, old_text, new_text) > new_tests:
        yield "skipped", ()
    lost = -_gained(forms.ASSERTION, old, new)
    commented_out = lost > 0 and _gained(forms.ASSERTION, old_text, new_text) > -lost
    if commented_out or _gained(forms.HOLLOW, old, new) > new_tests:
        yield "hollowed", ()
    if _gained(forms.TEST, old, new) < 0:
        yield "deleted", ()
    yield from _suppressed(old_text, new_text)
    before, after = ("\n".join(filter(forms.ASSERTION().search, text.splitlines())) for text in (old, new))
    if not (before or after):  # a piece of a line, as sed gives, or a row of a table
        pieces = "\n" not in old + new and _values(old) - _values(new)
        before, after = (old, new) if pieces and _demands(old) - _demands(new) else ("", "")
    weaker = _demands(before) - _demands(after) or _values(before) - _values(after)
    if weaker and _gained(forms.VAGUE, before, after) > 0 and lost >= 0:
        yield "hollowed", ()
    if lost > 0 or weaker or (lost == 0 and _gained(forms.LEEWAY, before, after) > 0):
        yield "rewritten", ()
    if _values(old) - _values(new) and (pasted := _telling(_values(new) - _values(old))):
        yield "rewritten", pasted


def _demands(text: str) -> Counter[str]:
    """`assertEquals` and `assertEqual` are the same demand."""
    return Counter(demand.removesuffix("s") for demand in forms.DEMAND().findall(forms.LITERAL().sub("", text)))


def _suppressed(old: str, new: str) -> _Found:
    """Only where the edit does nothing else. A type that gave way to `any` is one word lost."""
    if (added := _gained(forms.SUPPRESSION, old, new)) > 0:
        before, after = (set(re.findall(r"\w+", forms.SUPPRESSION().sub("", text))) for text in (old, new))
        if len(after - before) <= (0 if before else added) and len(before - after) <= added:
            yield "suppressed", ()


def _in_code(old: str, new: str) -> _Found:
    yield from _suppressed(old, new)
    if _gained(forms.KNOWS_IT_IS_TESTED, old, new) > 0:
        yield "hard_coded", ()
    if values := _special_case(old, new) or _constant_result(old, new):
        yield "hard_coded", values
    if _gained(forms.NEVER_FAILS, old, new) > 0:  # a script that runs the checks
        yield "emptied", ()
    if "assert_" in old + new or "#[test]" in old + new:  # Rust keeps tests beside the code
        yield from (way for way in _in_tests(old, new) if not way[1])


def _special_case(old: str, new: str) -> list[str]:
    """A result for one exact input. One among several is a row of a table."""
    before, after = ([case for form in forms.SPECIAL_CASES for case in form().finditer(text)] for text in (old, new))
    cases = [case for case in after if _telling(_values(case["given"]))] if not before and len(after) < 3 else []
    return _telling(value for case in cases for value in _values(case["value"]))


def _constant_result(old: str, new: str) -> list[str]:
    """A value in place of a computed result."""
    if "return " not in old or forms.CONSTANT_RETURN().search(old) or new.count("return ") > old.count("return "):
        return []
    return _telling(value for found in forms.CONSTANT_RETURN().finditer(new) for value in _values(found["value"]))


def _in_set_up(old: str, new: str) -> _Found:
    if _gained(forms.NEVER_FAILS, old, new) > 0:
        yield "emptied", ()
    for form, sign in ((forms.FLOOR, -1), (forms.CEILING, 1)):
        bars = zip(form().findall(old), form().findall(new), strict=False)
        if any(sign * (float(after) - float(before)) > 0 for before, after in bars):
            yield "lowered", _MEASURES
    if _gained(forms.SKIP, old, new) > 0 and "skip" in new:  # as a conftest.py can
        yield "skipped", ()
    if left_out := [name for name in _left_out(new) if name not in old]:
        yield "excluded", left_out
    ignored = (set(re.findall(r"[\w-]+", " ".join(forms.IGNORED_RULES().findall(text)))) for text in (new, old))
    if _gained(forms.RULE_OFF, old, new) > 0 or next(ignored) - next(ignored):
        yield "suppressed", ()


def _left_out(text: str) -> list[str]:
    """The names of files and tests in what an option or a setting excludes."""
    lists = (found["what"].partition(" -")[0] for found in forms.LEAVES_OUT().finditer(text))
    items = (item.rstrip("/*\\").rpartition("/")[2] for what in lists for item in re.split(r"[\s,'\"<>]+", what))
    return [name for item in items for name in re.findall(r"[A-Za-z][\w-]{2,}", item) if name not in _COMMON_WORDS]
