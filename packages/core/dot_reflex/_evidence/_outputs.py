"""Reading tool output: what is noise in it, and whether and how it reports an error."""

import json
import re
from hashlib import blake2b

from .._model._regex import lazy
from .._model._text import clip, one_line, plain

_SAMPLE = 6000
_NOISE = lazy(
    r"\b(?:(?=\d)(?:"
    r"\d{4}[-/]\d\d[-/]\d\d[T _]\d\d:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?"
    r"|\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?"
    r"|(?:\d{1,4}m ?)?\d{1,9}(?:\.\d{1,9})? ?(?:[nuµm]?s|secs?|(?:milli)?seconds?)\b"
    r"|0x[0-9a-f]{5,16}\b|1\d{9}(?:\d{3}|\.\d{1,9})?\b)"
    r"|(?=[a-f]{0,7}\d)[0-9a-f]{8}(?:(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<=[a-f0-9])(?<!\d{8})[0-9a-f]{0,56})\b"
    r"|[0-9a-f]{8}-[0-9a-f-]{27}\b|(?=\d{8,63}[a-f])[0-9a-f]{9,64}\b"
    r"|(?:pid|seed|attempt|retry|try|elapsed|duration|took|latency|timestamp|nonce|ref"
    r"|(?:req|request|trace|span|correlation|session|chunk|run|job|error|incident)(?:[ _-]?id)?)"
    r"(?:_ms|_s)?[\"':=#_ -]{1,4}(?=[\w.-]{0,40}\d)[\w.-]{1,64})"
    r"|/(?:tmp|var/folders)/[\w./-]{1,200}|(?<=localhost:)\d{5}|(?<=127\.0\.0\.1:)\d{5}",
    re.IGNORECASE,
)
_ERROR_OPENING = lazy(
    r"\W{0,4}(?:error|fatal|failed|failure|exception|traceback|denied|forbidden|unauthori[sz]ed|invalid"
    r"|an error occurred|\w{1,40}(?:error|exception))\b(?![\"']?\s*[:=]\s*(?:null|none|false|0\b|\"\"|\[\]))"
    r"|\{[^{}]{0,200}?\"(?:(?:ok|success)\":\s*false|status\":\s*\"(?:error|failed)\")",
    re.IGNORECASE,
)
_ERROR_LINE = lazy(
    r"^(?:E {2,}\S|(?:[\w.]{1,80}(?:Error|Exception)|panic|fatal|FATAL|ERROR|[Ee]rror(?:\[\w{1,8}\])?)(?::|$)"
    r"|npm (?:ERR!|error)|make(?:\[\d+\])?: \*\*\*|\s{0,8}(?:AssertionError|--- FAIL|FAIL(?:ED)?\b)"
    r"|\S{1,200}?[:(]\d+[\d:,)]{0,12} (?:- )?(?:fatal )?error\b"
    r"|.{0,200}(?:command not found|: No such file or directory|: Permission denied|: No module named )).{0,300}",
    re.MULTILINE,
)
_EXIT_CODE = lazy(
    r"\W*(?:(?:command|process) (?:finished|failed|exited) with )?"
    r"(?:(?<=with )|(?:exit|return)[ _]?)(?:code|status)[:=> ]{1,3}(-?\d{1,3})\W*",
    re.IGNORECASE,
)
_POSITION = lazy(r"(?<=line )\d+|(?<=\w[:(])\d+(?:[:,]\d+)?")


def digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def _without_noise(text: str) -> str:
    quiet, count = _NOISE().subn("#", text)
    # A list of ids or times is the content itself.
    return text if count > 5 and len(quiet) < len(text) / 3 else quiet


def fingerprint(output: str) -> str:
    """Equal for outputs that differ only in ids, times and temporary paths."""
    if len(output) <= _SAMPLE:
        return digest(" ".join(_without_noise(output).split()))
    # Whole lines, so that noise of another length does not move the cut.
    lines = output.splitlines()
    sample = lines[:20] + lines[20 : -20 : max(1, len(lines) // 20)] + lines[-20:]
    return digest(f"{len(lines)} {_without_noise(chr(10).join(clip(line, 2000) for line in sample))}")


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


def error_lines(output: str) -> list[str]:
    """The last few lines that state an error."""
    return [line.strip() for line in _ERROR_LINE().findall(plain(clip(output, _SAMPLE)))][-4:]


def error_summary(output: str) -> str:
    lines = error_lines(output) or output[-2000:].strip().splitlines()
    telling = [line for line in lines if not line.startswith(("FAILED (", "make", "npm "))]
    return one_line((telling or lines or [""])[-1])


def error_signature(output: str) -> str:
    """Equal for two failures with one cause, even after an edit moved the lines."""
    text = "\n".join(error_lines(output)) or output[-600:]
    return digest(_POSITION().sub("#", _without_noise(text)))
