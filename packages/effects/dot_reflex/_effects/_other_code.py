"""What inline JavaScript, Ruby, Perl, PHP or Go would write, remove or run, read from the calls outside its strings."""

import re

from .._model._paths import DYNAMIC, names
from .._model._regex import lazy
from ._databases import report_hazard
from ._hazards import Hazard, shown
from ._service_calls import method_hazard, request_hazard
from ._simple_command import Invocation

_MAX_CODE = 1_000_000
_TREES = names("""
    rm_rf rm_r remove_dir remove_entry remove_entry_secure rmtree remove_tree rimraf rimrafSync removeSync emptyDirSync
    emptyDir RemoveAll
""")
_FILES = names("rm rmSync rmdir rmdirSync unlink unlinkSync rm_f")
_WRITES = names("writeFileSync writeFile file_put_contents writeTextFileSync")
_APPENDS = names("appendFileSync appendFile")
_MOVES = names("rename renameSync moveSync mv Rename")
_FOLLOWED = {"File.write": "writeFile", "File.delete": "rm", "Deno.remove": "rm"}
_RUNS = names("system exec execSync shell_exec passthru popen qx")
_QUERIES = names("query execute exec Exec raw executeRawUnsafe")
_DROPS = names("dropDatabase destroy_all delete_all flushall flushAll")
_HOME = lazy(
    r"""
      homedir\(\) (?:$|[ ]?\))    # Node
    | Dir\.home\b [ ]?\)          # Ruby
    | \bHOME\W{0,2} (?:\)|$)      # the variable, in any language
    """,
    re.VERBOSE,
)
_STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`[^`]*+`)"""


def follow(call: Invocation, code: str) -> None:
    if len(code) > _MAX_CODE:
        call.shell.leave_unread("its inline code is too long to read")
        code = code[:_MAX_CODE]
    values: dict[str, str] = {}
    for token in re.finditer(rf"{_STRING}|(?P<name>[A-Za-z_]\w*+)", code, re.DOTALL):
        name = token["name"]
        rest = code[token.end() : token.end() + (_MAX_CODE if name in _RUNS else 4096)]
        if not name:
            if token[0].startswith("`") and call.name in ("perl", "ruby", "php"):
                call.run_script(token[0][1:-1])
            continue
        if assigned := re.match(rf" ?= ?({_STRING})", rest):
            values[name] = assigned[1][1:-1]
        elif name in _DROPS or (name == "deleteMany" and re.match(r"\((\{ ?\})?\)", rest)):
            call.emit("destructive", Hazard(f"calls {shown(name)}, which destroys stored data", "delete"))
        elif rest[:1] == "(" and (hazard := method_hazard(name, code) or _fetch_hazard(name, rest, values)):
            call.emit("destructive", hazard)
        elif re.match(r"\(| +['\"$<g]", rest):
            owner = code[max(0, token.start() - 5) : token.start()]
            _follow_call(call, _FOLLOWED.get(owner + name, name), rest, values, code)


def _fetch_hazard(name: str, rest: str, values: dict[str, str]) -> Hazard | None:
    deletes = name == "delete" or (name == "fetch" and re.match(r"[^;]{0,400}method\W{1,6}DELETE", rest))
    return request_hazard("DELETE", url) if deletes and "://" in (url := _argument(rest, values)) else None


def _follow_call(call: Invocation, name: str, rest: str, values: dict[str, str], code: str) -> None:
    if not any(name in table for table in (_TREES, _FILES, _WRITES, _APPENDS, _MOVES, _RUNS, _QUERIES)):
        return
    argument = _argument(rest, values)
    if name in _RUNS and not (name in _QUERIES and re.match(r"DROP|TRUNCATE|DELETE|UPDATE", argument.upper())):
        if " " in argument:
            call.run_script(argument)
    elif name in _QUERIES:
        report_hazard(call, argument, code)
    elif name in _MOVES:
        if DYNAMIC not in argument + (target := _argument(rest.partition(",")[2], values)):
            call.run(["mv", argument, target])
    elif name in _WRITES and DYNAMIC not in argument and code.count(argument) == 1 and "readFile" not in code:
        call.write([argument])
    elif name in _WRITES | _APPENDS:
        call.emit("edit", modified=call.paths([] if DYNAMIC in argument else [argument]))
    else:
        call.remove([argument], recursive=name not in _FILES or "recursive" in rest[:200])


def _argument(rest: str, values: dict[str, str]) -> str:
    rest = re.sub(r"^[( ]+(?:glob ?\(?|(?:File\.)?expand_path\()?", "", rest)
    if literal := re.match(rf"({_STRING}|<[^>]*>)(?! ?[+.])", rest):
        return re.sub(r"\$\{[^}]*\}", DYNAMIC + "$path", literal[1][1:-1])
    head = rest[:60].partition(",")[0]
    if _HOME().search(head):
        return "~"
    if head.startswith(("process.cwd()", "Dir.pwd")):
        return "."
    variable = re.match(r"\$?(\w+) ?(?:[,);]|$)", rest)
    return values.get(variable[1] if variable else "", DYNAMIC + "$path")
