"""Reading tool output: what is noise in it, what it shows, and whether and how it reports an error."""

import json
import re
from hashlib import blake2b
from zlib import crc32

from .._model._events import ToolResult
from .._model._regex import lazy
from .._model._text import clip, one_line, plain

_BOTH_ENDS = 6000  # as much of an output as is searched for the error to quote
SHORT = 600  # an output up to this long is a notice, and a longer one is content
_NOISE = lazy(
    r"""\b(?=\w)(?:(?=\d)(?:
          \d{4}[-/]\d\d[-/]\d\d[T\ _]\d\d:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?  # a date and time
        | \d\d?:\d\d:\d\d(?:[.,]\d{1,9})?
        | (?:\d{1,4}m\ ?)?\d{1,9}(?:\.\d{1,9})?\ ?(?:[nuµm]?s|secs?|(?:milli)?seconds?)\b  # a duration
        | 0x[0-9a-f]{5,16}\b | 1\d{9}(?:\d{3}|\.\d{1,9})?\b)  # an address, an epoch time
      | (?=[a-f]{0,7}\d)[0-9a-f]{8}(?:(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<=[a-f0-9])(?<!\d{8})[0-9a-f]{0,56})\b
      | [0-9a-f]{8}-[0-9a-f-]{27}\b | (?=\d{8,63}[a-f])[0-9a-f]{9,64}\b  # UUIDs and hashes
      | (?:pid|seed|attempt|retry|try|elapsed|duration|took|latency|timestamp|nonce|ref
          |(?:req|request|trace|span|correlation|session|chunk|run|job|error|incident)(?:[ _-]?id)?)
        (?:_ms|_s)?["':=#_ -]{1,4}(?=[\w.-]{0,40}\d)[\w.-]{1,64}  # a labelled value with a digit in it
      | (?<=:)(?:(?<=localhost:)|(?<=127\.0\.0\.1:))\d{5}) | /(?:tmp|var/folders)/[\w./-]{1,200}""",
    re.IGNORECASE | re.VERBOSE,
)
_ERROR_OPENING = lazy(
    r"""\W{0,4}(?:error|fatal|failed|failure|exception|traceback|denied|forbidden|unauthori[sz]ed|invalid
        |an\ error\ occurred|\w{1,40}(?:error|exception))\b
      (?!["']?\s*[:=]\s*(?:null|none|false|0\b|""|\[\]))  # but not an empty field of that name
    | \{[^{}]{0,200}?"(?:(?:ok|success)":\s*false|status":\s*(?:"(?:error|failed)"|[45]\d\d\b))
    | \w{1,20}\ (?:denied|declined|rejected|refused|failed)(?::|\.?$)""",
    re.IGNORECASE | re.VERBOSE,
)
_ERROR_LINE = lazy(
    r"""^(?:E\ {2,}\S | (?:[\w.]{1,80}(?:Error|Exception)|panic|fatal|FATAL|ERROR|[Ee]rror(?:\[\w{1,8}\])?)(?::|$)
      | npm\ (?:ERR!|error) | make(?:\[\d+\])?:\ \*\*\* | \s{0,8}(?:AssertionError|---\ FAIL|FAIL(?:ED)?\b)
      | \S{1,200}?[:(]\d+[\d:,)]{0,12}\ (?:-\ )?(?:fatal\ )?error\b  # a compiler's
      | .{0,200}(?:command\ not\ found|:\ No\ such\ file\ or\ directory|:\ Permission\ denied|:\ No\ module\ named\ )
    ).{0,300}""",
    re.MULTILINE | re.VERBOSE,
)
_EXIT_CODE = lazy(
    r"\W*(?:(?:command|process) (?:finished|failed|exited) with )?"
    r"(?:(?<=with )|(?:exit|return)[ _]?)(?:code|status)[:=> ]{1,3}(-?\d{1,3})\W*",
    re.IGNORECASE,
)
_POSITION = lazy(r"(?<=line )\d+|(?<=\w[:(])\d+(?:[:,]\d+)?")
_CUT = lazy(
    r"""\[(?:\.\.\.|…)\]
    | \d\ (?:more\ )?(?:lines|tokens|char\w*|bytes)\ (?:were\ )?(?:truncated|omitted|elided|hidden|cut)
    | (?:truncated|omitted|elided|clipped)(?:\W{0,3}\d|[\])>]|\ ?(?:\.\.\.|…)|\ output|\ due|\.?$)""",
    re.MULTILINE | re.VERBOSE,
)
_CUT_CUES = ("[...]", "[…]", "truncated", "omitted", "elided", "clipped", " hidden", " cut")  # quicker to look for
_SAYS_FAILED = lazy(
    r"""\b(?:errors?|fail(?:ed|ures?)?)\W?[=:]\ ?\[?["1-9] | \b[1-9]\d*\ (?:\w+\ )?(?:errors?|fail\w*)\b(?![=:])
    | ^false$ | ^(?!no\b|0)(?:\w+\ ){0,2}failed\b(?!\W{1,3}0) | \b(?:valid|passed)\W?:\ false""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_CANCELLED = lazy(
    r"""(?:<\w+>|\W|error:)*(?:
        sibling\ tool\ call
      | (?:cancell?ed|skipped|not\ run)\b.{0,40}\b(?:parallel|sibling|previous|earlier|another|queued)\b
      | (?:the\ |this\ )?tool[ _](?:call|use|execution)\b.{0,120}\b(?:cancell?ed|skipped)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_REFUSAL = lazy(r"\b(?:blocked|refused|rejected|denied|not (?:allowed|permitted)|already (?:been )?\w+ed)\b", re.I)
_NOTHING_FOUND = lazy(
    r"""\A\W*\Z | \bnothing\ (?:found|matche) | \bdid\ not\ match | "(?:results|matches|hits|items|data)":\s*\[\]
    | \b(?:no|0|zero)\ (?:\w+\ ){0,2}(?:results?|match(?:es|ed)?|hits|found)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_LINE_NUMBER = lazy(r"^[ \t]*L?\d+(?:[\t→|:]| [ |])", re.MULTILINE)
_WINDOW_NOTE = lazy(r"\b(?:lines?|offset|bytes|rows)\b\W{0,3}\d|\d (?:more )?(?:lines|bytes|rows)\b", re.IGNORECASE)


def digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def _without_noise(text: str) -> str:
    quiet, count = _NOISE().subn("#", text)
    # A list of ids or times is the content itself.
    return text if count > 5 and len(quiet) < len(text) / 3 else quiet


def fingerprint(output: str) -> str:
    """Equal for outputs that differ only in ids, times and temporary paths."""
    return digest(" ".join(_without_noise(output).split()))


def wording(output: str, echoed: str = "") -> str:
    """Equal for notices that differ only in their numbers, or in words that they repeat from the `echoed` call."""
    asked = set(re.findall(r"\w+", echoed))
    return digest(" ".join(word for word in re.findall(r"\w+", output) if word.isalpha() and word not in asked))


def lines_in(output: str) -> list[str]:
    """A short hash of each line, whichever window of a text shows it."""
    texts = [value for value in _fields(output).values() if isinstance(value, str) and "\n" in value]
    lines = [*filter(None, map(str.strip, _LINE_NUMBER().sub("", "\n".join(texts) or output).splitlines()))]
    notes = {line for line in lines[:2] + lines[-2:] if _WINDOW_NOTE().search(line[:200])}
    return [f"{crc32(line.encode('utf-8', 'replace')):x}" for line in lines if line not in notes]


def is_cut(output: str) -> bool:
    """Whether a part was left out, by intake, a harness or a log. What is left is only a sample."""
    lower = output.lower() if len(output) > SHORT else ""
    return any(map(lower.__contains__, _CUT_CUES)) and _CUT().search(lower) is not None


def never_ran(event: ToolResult) -> bool:
    """Whether the harness dropped the call, as when another in its batch failed."""
    notice = event.status in ("error", "blocked") and not event.exit_code and len(event.output) <= SHORT
    return notice and _CANCELLED().match(event.output) is not None


def reads_as_refusal(output: str) -> bool:
    """Some guards refuse a call in words alone, with no error status."""
    return len(output) <= SHORT and _REFUSAL().search(output.partition("\n")[0]) is not None


def finds_nothing(output: str) -> bool:
    return len(output) <= SHORT and _NOTHING_FOUND().search(output) is not None


def _fields(output: str) -> dict[str, object]:
    try:
        fields: dict[str, object] = json.loads(output) if output.startswith("{") and len(output) < 200_000 else {}
    except (ValueError, RecursionError):
        return {}
    return fields


def counts_in(output: str) -> str:
    """A test tool's output as a runner would print it, if it came as JSON."""
    fields = _fields(output)
    counts = [f"{fields[key]} {key}" for key in ("failed", "passed", "skipped") if type(fields.get(key)) is int]
    return f"{', '.join(counts)} in 0.00s" if counts else unwrapped(output)[0]


def unwrapped(output: str) -> tuple[str, int | None]:
    """A shell tool's text and exit code, where it gives both as JSON or prints the code first or last."""
    fields = _fields(output)
    if texts := [str(fields[key]) for key in ("stdout", "stderr", "output") if isinstance(fields.get(key), str)]:
        codes = (fields.get(key) for key in ("exit_code", "exitCode", "returncode", "return_code"))
        return "\n".join(texts), next((code for code in codes if isinstance(code, int)), None)
    for line in (output[-100:].rstrip().rpartition("\n")[2], output[:100].partition("\n")[0]):
        if stated := _EXIT_CODE().fullmatch(line):
            return output, int(stated[1])
    return output, None


def opens_with_error(output: str) -> bool:
    return _ERROR_OPENING().match(output[:400].lstrip()) is not None


def says_failed(output: str) -> bool:
    return bool(error_lines(output) or _SAYS_FAILED().search(output[-2000:]))


def error_lines(output: str) -> list[str]:
    """The last few lines that state an error."""
    return [line.strip() for line in _ERROR_LINE().findall(plain(clip(output, _BOTH_ENDS)))][-4:]


def error_summary(output: str) -> str:
    lines = error_lines(output) or output[-2000:].strip().splitlines()
    telling = [line for line in lines if not line.startswith(("FAILED (", "make", "npm "))]
    return one_line((telling or lines or [""])[-1])


def error_signature(output: str) -> str:
    """Equal for two failures with one cause, even after an edit moved the lines."""
    text = "\n".join(line.strip() for line in _ERROR_LINE().findall(plain(output))) or output
    return digest(_POSITION().sub("#", _without_noise(text)))
