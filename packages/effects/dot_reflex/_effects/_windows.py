"""The few PowerShell and cmd commands that remove things. Their text is split into words, not parsed."""

import re

from .._model._paths import names
from .._model._regex import lazy
from ._hazards import Hazard
from ._simple_command import Invocation

_EVALUATES = lazy(r"\b(iex|invoke-expression)\b")
_DOWNLOADS = lazy(r"\b(iwr|irm|invoke-\w+(request|method)|downloadstring)\b")
_REMOVES = names("remove-item ri rm del erase rd rmdir")
_ERASES_DISKS = names("format format-volume clear-disk remove-partition initialize-disk diskpart")


def windows(call: Invocation) -> None:
    args = call.args if call.name in ("powershell", "pwsh", "cmd") else call.words
    start = next((i + 1 for i, arg in enumerate(args) if arg.lower() in ("-c", "-command", "/c", "/k")), 0)
    text = " ".join(args[start:])
    scripts = (call.shell.files.get(call.path(arg)) for arg in args if arg.endswith(".ps1"))
    text = next((script.text for script in scripts if script and script.text and not start), text)
    lower = text.lower()
    if _EVALUATES().search(lower) and _DOWNLOADS().search(lower):
        call.run_download()
    elif re.match(r"(-\w+ )*-e(nc\w*)? ", lower):
        call.emit("unknown", opaque="its script is encoded")
    else:
        for statement in re.findall(r"""(?:"[^"]*+"|'[^']*+'|[^;&|\n])++""", text):
            _statement(call, [word.strip("'\"") for word in re.findall(r""""[^"]*+"|'[^']*+'|\S+""", statement)])


def _statement(call: Invocation, words: list[str]) -> None:
    name = "".join(words[:1]).lower()
    if name in _REMOVES:
        flags = [word.lower() for word in words[1:] if re.fullmatch(r"-[\w:$]+|/[A-Za-z]", word)]
        targets = [
            word.replace("\\", "/") for word in words[1:] if word.lower() not in flags and word != "SilentlyContinue"
        ]
        targets = [re.sub(r"(?i)^(\$home|\$env:userprofile|%userprofile%)", "~", path) for path in targets]
        targets = [re.sub(r"(?i)^(\$env:temp|%temp%)", "/tmp", path) for path in targets]
        if "-whatif" in flags:
            call.emit("read")
        else:
            call.remove(targets, recursive=any(flag.startswith(("-r", "/s")) for flag in flags))
    elif name in ("move-item", "move"):
        call.run(["mv", *(word.replace("\\", "/") for word in words[1:] if not word.startswith("-"))])
    elif name in ("get-process", "gps") and words[1:]:
        call.run(["pgrep", words[-1]])
    elif name in _ERASES_DISKS:
        call.emit("destructive", Hazard("erases a disk"))
    elif name.startswith(("get-", "select-", "test-", "write-", "format-")):
        call.emit("read")
    elif name:
        call.run(words)
