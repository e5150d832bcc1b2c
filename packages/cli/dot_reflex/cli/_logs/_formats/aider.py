"""Aider's chat history. It is Markdown, and holds neither the output of commands nor their exit codes."""

import re
from itertools import groupby

from .._model import Log
from .._outputs import Output
from .._transcript import Transcript
from .chat import without_reasoning

_SESSION = re.compile(r"^# aider chat started at [^\n]*$", re.M)
_START = re.compile(r"\s*(?:# aider chat started at |#### [^\n]*  \n)")
_USER_LINE = re.compile(r"^#### [^\n]*  $", re.M)
_PROMPT_COMMANDS = ("/ask ", "/code ", "/architect ")
_TEST_COMMAND = re.compile(r" --test-cmd[ =](.{1,500}?)(?= --[a-z]|$)", re.M)
_AMOUNT = r"(\d{1,9}(?:\.\d{1,9})?)"
_USAGE = {
    "input_tokens": re.compile(_AMOUNT + r"(k?) sent"),
    "output_tokens": re.compile(_AMOUNT + r"(k?) received"),
    "cost": re.compile(r"Cost: \$" + _AMOUNT + r"() message"),
}
_TESTS_FAILED = "Attempt to fix test errors?"
_LINT_FAILED = "Attempt to fix lint errors?"
_EDIT_FAILED = "The LLM did not conform to the edit format"


def claims_text(text: str) -> bool:
    return bool(_START.match(text))


def read_text(text: str) -> Log:
    """Every session in the file becomes part of one run, as further turns."""
    transcript = Transcript()
    # Two trailing spaces tell Aider's own lines from the model's headings and quotes, unless an editor removed them.
    ending = "  " if _USER_LINE.search(text) else ""
    for session in _SESSION.split(text):
        _Session(transcript, session, ending).read()
    return transcript.log("Aider")


class _Session:
    def __init__(self, transcript: Transcript, text: str, ending: str) -> None:
        self.transcript, self.text, self.ending = transcript, text, ending
        options = next((line for line in text.split("\n", 12)[:12] if line[:2] == "> " and " --" in line), "")
        command = _TEST_COMMAND.search(options.rstrip())
        self.test_command = command[1] if command else "the test command"
        self.tests_each_edit = " --auto-test" in options or f"\n> {_TESTS_FAILED}" in text
        self.prose = ""
        self.blocks: dict[str, str] = {}

    def read(self) -> None:
        for author, group in groupby(self.text.split("\n"), self._author):
            lines = list(group)
            if author == "user":
                self._user("\n".join(line[5:].rstrip() for line in lines))
            elif author == "aider":
                self._notices([line[2:].rstrip() for line in lines])
            elif reply := "\n".join(lines).strip():
                self._say()
                self.prose, self.blocks = _split_reply(without_reasoning(reply))
        self._say()
        self.transcript.accept_answer()

    def _author(self, line: str) -> str:
        if not line.endswith(self.ending):
            return "model"
        return "user" if line.startswith("#### ") else "aider" if line[:2] in (">", "> ") else "model"

    def _say(self) -> None:
        """A reply is written before its edits are applied, but as an answer it comes after them."""
        self.transcript.say(self.prose)
        self.prose = ""

    def _user(self, text: str) -> None:
        self._say()
        if text.startswith(_PROMPT_COMMANDS):
            self.transcript.user(text.partition(" ")[2], trusted=True)
        elif not text.startswith(("/", "!")):
            self.transcript.user(text, trusted=True)

    def _notices(self, notices: list[str]) -> None:
        edited = False
        for index, notice in enumerate(notices):
            if notice.startswith("Applied edit to "):
                edited = True
                path = notice.removeprefix("Applied edit to ")
                self._ran("edit_file", {"path": path, "diff": self.blocks.get(path, "")}, Output(notice, status="ok"))
            elif notice.startswith(_EDIT_FAILED):
                reason = Output("\n".join(notices[index + 2 :]).strip(), status="error")
                self._ran(
                    "edit_file", {"path": next(iter(self.blocks), ""), "diff": "".join(self.blocks.values())}, reason
                )
                break  # the rest quotes the files
            elif notice.startswith("Running "):
                self._ran("bash", {"command": notice.removeprefix("Running ")}, Output("", unseen=True))
            elif notice.startswith(_TESTS_FAILED):
                self._tested(Output("", status="error", unseen=True))
            elif notice.startswith("^C"):
                self._say()
                self.transcript.retract_answer()
            elif notice.startswith("litellm."):
                self.transcript.model_error(notice)
            elif notice.startswith("Git working dir: "):
                self.transcript.cwd = notice.partition(": ")[2]
            elif notice.startswith(("Tokens: ", "Cost: ")):
                found = {name: pattern.search(notice[:300]) for name, pattern in _USAGE.items()}
                self.transcript.spend({name: _amount(match) for name, match in found.items() if match})
        # Aider tests after each edit that passes the linter, and writes a notice only if the tests fail.
        complained = any(notice.startswith((_TESTS_FAILED, _LINT_FAILED, _EDIT_FAILED, "^C")) for notice in notices)
        if edited and self.tests_each_edit and not complained:
            self._tested(Output("", exit_code=0, unseen=True))

    def _tested(self, output: Output) -> None:
        id = self.transcript.call(None, "bash", {"command": self.test_command}, effect="check")
        self.transcript.result(id, output)

    def _ran(self, tool: str, arguments: dict[str, str], output: Output) -> None:
        self.transcript.result(self.transcript.call(None, tool, arguments), output)


def _amount(match: re.Match[str]) -> float:
    return round(float(match[1]) * 1000) if match[2] else float(match[1])


def _split_reply(reply: str) -> tuple[str, dict[str, str]]:
    """The prose of a reply, and the fenced blocks under each file name."""
    prose: list[str] = []
    blocks: dict[str, list[str]] = {}
    block: list[str] | None = None
    for line in reply.split("\n"):
        if line.startswith("```") and block is None:
            names_a_file = bool(prose) and len(prose[-1].split()) == 1 and not prose[-1].endswith((":", "."))
            block = blocks.setdefault(prose.pop().strip("`* "), []) if names_a_file else []
        elif line.startswith("```"):
            block = None
        else:
            (prose if block is None else block).append(line)
    text = "\n".join(prose).strip() or "(edits only)"
    return text, {path: "\n".join([*lines, ""]) for path, lines in blocks.items()}
