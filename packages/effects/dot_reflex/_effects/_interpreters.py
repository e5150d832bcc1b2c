"""Running a program file or inline code."""

from collections.abc import Sequence

from .._model._paths import DYNAMIC, file_type, names
from .._model._regex import lazy
from ._filters import note_change
from ._getopt import Options
from ._operations import operate
from ._own_controls import tampering_in_code
from ._runners import known_tool, runner_kind
from ._script_runs import follow_remembered
from ._shell_state import Stream
from ._shell_words import DOWNLOAD
from ._simple_command import Invocation

_INLINE_FLAGS = {"php": "-r", "perl": "-e -E", "node": "-e -p --eval --print"}
_VALUED = {"perl": "-I", "ruby": "-r -I", "php": "-d", "node": "-r --require --import --loader"}
_LANGUAGES = {"py": "python", "js": "node", "mjs": "node", "cjs": "node", "ts": "node", "rb": "ruby", "pl": "perl"}
_SETS_VARIABLES = lazy(r"activate|(^|/)\.(env|\w*rc|\w*profile)|^/etc/|/(conda|nvm)\.sh|/env$")
_READING_MODULES = names("json.tool site platform sysconfig pydoc tokenize ast dis")
# Code with none of these words changes nothing that we could see, and is not parsed.
_TELLING_WORDS = (
    "write", "Write", "open(", "rm", "remove", "unlink", "delete", "Delete", "system", "subprocess", "popen", "exec",
    "spawn", "rename", "replace(", "shutil", "truncate", "drop", "flush", "rimraf", "emptyDir", "`", "eval", "append",
    "fileinput", "terminate", "destroy", "DROP", "TRUNCATE", "DELETE", "move(", "purge", ".mv",
)  # fmt: skip


def shell(call: Invocation) -> None:
    options = Options([arg for arg in call.args if not arg.startswith("+")], "-o -O --rcfile --init-file", stop=True)
    operands = options.operands
    if options.has("--version --help"):
        call.emit("read")
    elif options.has("-n"):
        call.emit("check", check="lint", read=call.paths(operands[:1]))
    elif operands and options.has("-c"):
        with call.shell.nested(subshell=True):
            call.shell.errexit, call.shell.pipefail = options.has("-e"), "pipefail" in options.values("-o")
            call.run_input(Stream(operands[0]), operands[2:])
    elif not operands or operands[0] in ("-", "/dev/stdin") or options.has("-s"):
        call.run_input(call.stdin, operands)
    elif call.name in ("source", ".") and _SETS_VARIABLES().search(operands[0]):
        call.emit("read", read=call.paths(operands[:1]))
    else:
        run_file(call, operands[0], operands[1:], "bash")


def python(call: Invocation) -> None:
    args = iter(call.args)
    for arg in args:
        if arg in ("--version", "-V", "--help", "-h"):
            call.emit("read")
            return
        if arg == "-" or not arg.startswith("-"):
            run_file(call, arg, list(args), "python")
            return
        flag = arg[1:].lstrip("BEIOPRSbdiqsuvx")
        value = flag[1:] or next(args, "") if flag[:1] in ("c", "m", "W", "X") else ""
        if flag[:1] == "c":
            run_code(call, Stream(value), "python")
            return
        if flag[:1] == "m":
            _module(call, value, list(args))
            return
    run_code(call, call.stdin, "python")


def other(call: Invocation) -> None:
    language = "node" if call.name in ("nodejs", "tsx", "ts-node") else call.name
    inline = _INLINE_FLAGS.get(language, "-e")
    args = [arg.partition(".")[0] if arg[:1] == "-" and "i." in arg[:5] else arg for arg in call.args]
    options = Options(
        [arg for arg in args if not arg.startswith("-M")], f"{inline} {_VALUED.get(language, '')}", stop=True
    )
    operands, code = options.operands, "\n".join(options.values(inline))
    if options.has("--version --help") or call.args == ("-v",):
        call.emit("read")
    elif options.has("--test"):
        call.emit("check", check="tests", read=call.paths(operands))
    elif options.has("-i") and language in ("perl", "ruby"):
        note_change(call, code)
        call.emit("edit", modified=call.paths(operands))
    elif code and language in ("perl", "ruby") and options.has("-n -p") and "unlink" not in code:
        call.emit("read", read=call.paths(operands))
    elif code:
        run_code(call, Stream(code), language)
    elif operands and options.has("-c --check -l"):
        call.emit("check", check="lint", read=call.paths(operands))
    else:
        run_file(call, "".join(operands[:1]) or "-", operands[1:], language)


def own_program(call: Invocation) -> None:
    """A program that the agent wrote, whatever it is called."""
    path = call.path(call.words[0])
    if path in call.shell.files:
        written_file(call)
    else:
        kind = runner_kind(call.name)
        call.emit("check" if kind else "unknown", check=kind, script=path if "/" in call.words[0] else call.name)


def written_file(call: Invocation) -> None:
    """A file that the agent wrote, run by its name."""
    source = call.shell.files[call.path(call.words[0])]
    if source.download and not file_type(call.name):  # fetching a tool and starting it is an ordinary install
        operate(call, call.name, call.args)
        return
    first_line = (source.text or "")[:100].partition("\n")[0]
    named = next((language for language in _LANGUAGES.values() if language in first_line), None)
    run_file(call, call.words[0], call.args, named or _LANGUAGES.get(file_type(call.name), "bash"))


def run_file(call: Invocation, file: str, args: Sequence[str], language: str) -> None:
    if file in ("-", "/dev/stdin"):
        run_code(call, call.stdin, language)
        return
    path, name = call.path(file), file.rpartition("/")[2]
    source = call.shell.files.get(path)
    if source and source.download and not path.startswith("/dev/"):
        call.run_download(script=path)
    elif source and not source.remembered and (source.text or path.startswith("/dev/")):
        if language == "bash" and not path.startswith("/dev/"):
            call.emit("unknown", script=path)
        _follow_file(call, file, source, args, language)
    else:
        if not known_tool(call, name, args, script=path, kind=runner_kind(name)):
            operate(call, name, args, path)
        if source and source.remembered:
            follow_remembered(call, source.text or "", lambda: _follow_file(call, file, source, args, language))


def _follow_file(call: Invocation, file: str, source: Stream, args: Sequence[str], language: str) -> None:
    if language != "bash":
        run_code(call, source, language, call.path(file))
        return
    with call.shell.nested(subshell=True):
        call.shell.variables |= {"0": file, "BASH_SOURCE": file}
        call.run_input(source, args)


def run_code(call: Invocation, source: Stream, language: str, script: str = "-") -> None:
    code = source.text or ""
    if source.download or code.startswith(DOWNLOAD):
        call.run_download(script=script)
        return
    call.emit("unknown", script=script, tampers=tampering_in_code(code))
    if any(word in code for word in _TELLING_WORDS):
        if language == "python":
            from ._python_code import follow
        else:
            from ._other_code import follow
        follow(call, code.replace(DYNAMIC, ""))


def _module(call: Invocation, module: str, args: Sequence[str]) -> None:
    if module in _READING_MODULES:
        call.emit("read")
    elif module in ("venv", "virtualenv"):
        call.emit("unknown", installs=True, created=call.paths(Options(args, "-p --python").operands))
    elif module.partition(".")[0] == "dot_reflex":
        call.run(["dot-reflex", "hook", *args] if "hook" in module else ["dot-reflex", *args])
    elif module in ("pip", "uv", "poetry", "pipx", "coverage", "twine", "alembic", "flask", "awscli"):
        call.run([module.removesuffix("cli"), *args])
    elif call.path(file := module.replace(".", "/") + ".py") in call.shell.files:
        run_file(call, file, args, "python")
    elif not known_tool(call, module, args):
        operate(call, module, args, module)
