"""What inline Python would write, remove or run. It is parsed, so that a string which mentions rmtree is a string."""

import ast
import warnings
from collections.abc import Iterator

from .._model._paths import DYNAMIC, names
from ._databases import report_hazard
from ._hazards import Hazard, shown
from ._service_calls import method_hazard, request_hazard
from ._simple_command import Invocation

MAX_CODE = 1_000_000
_FILE = "<inline code>"
_UNKNOWN = DYNAMIC + "$path"
_TEMP_MAKERS = names("mkdtemp mkstemp mktemp TemporaryDirectory NamedTemporaryFile")
_SAME_PATH = names(
    "Path PurePath str abspath realpath expanduser expandvars normpath fspath resolve absolute sorted list"
)
_MOVES_OR_COPIES = names("rename replace move copy copy2 copyfile copytree")
_RUNNERS = names("system popen run call check_call check_output Popen getoutput getstatusoutput")
_DROPS = names("drop_all drop_database drop_collection flushall flushdb delete_bucket")


def follow(call: Invocation, code: str) -> None:
    if len(code) > MAX_CODE:
        call.shell.leave_unread("its inline code is too long to read")
        return
    try:
        # The agent's invalid escapes are not ours to report. `catch_warnings` would race with other threads.
        warnings.filterwarnings("ignore", module=_FILE)
        tree = ast.parse(code.strip(), _FILE)
    except (SyntaxError, ValueError, MemoryError):
        return  # Python will run none of it either
    _Reader(call, code).read(tree)


class _Reader:
    def __init__(self, call: Invocation, code: str) -> None:
        self._call, self._code = call, code
        self._values: dict[str, str] = {}
        self._choices: dict[str, list[str]] = {}  # the names bound to a list, or to each of its items in turn
        self._imported: dict[str, tuple[str, str]] = {}  # a local name -> its module and its own name
        self._opened: set[str] = set()
        self._makes_temp = any(maker in code for maker in _TEMP_MAKERS)
        self._has_own_database = ":memory:" in code or "sqlite://'" in code or 'sqlite://"' in code or self._makes_temp

    def read(self, tree: ast.AST) -> None:
        used = {_name(node) for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute)}
        for node in _in_order(tree, used):
            if isinstance(node, ast.Assign):
                self._bind(node.targets[0], node.value)
            elif isinstance(node, ast.For | ast.comprehension):
                self._bind(node.target, node.iter)
            elif isinstance(node, ast.withitem) and node.optional_vars:
                self._bind(node.optional_vars, node.context_expr)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                module = getattr(node, "module", None) or ""
                self._imported |= {alias.asname or alias.name: (module, alias.name) for alias in node.names}
            elif isinstance(node, ast.Call):
                self._follow_call(node)

    def _bind(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Name | ast.Attribute):
            listed = value.elts if isinstance(value, ast.List | ast.Tuple) else []
            self._values[_name(target)] = self._text(value)
            self._choices[_name(target)] = [self._text(item) for item in listed] or self._choices.get(_name(value), [])

    def _follow_call(self, node: ast.Call) -> None:
        call, name = self._call, _name(node.func)
        owner = node.func.value if isinstance(node.func, ast.Attribute) else None
        module = _name(owner) if owner else ""
        if owner:
            module = self._imported.get(module, ("", module))[1]
        else:
            module, name = self._imported.get(name, ("", name))
        first = self._text(node.args[0]) if node.args else _UNKNOWN
        named = node.args and isinstance(node.args[0], ast.Name)
        each = (self._choices.get(_name(node.args[0])) if named else None) or [first]
        if name == "rmtree":
            self._remove(each, recursive=True)
        elif name in ("remove", "unlink") and module in ("os", "__import__", "") and node.args:
            self._remove(each, recursive=False)
        elif name == "unlink" and owner:
            self._remove(self._choices.get(module) or [self._text(owner)], recursive=False)
        elif name in ("makedirs", "mkdir"):
            path = first if module in ("os", "") or not owner else self._text(owner)
            if DYNAMIC not in path:
                call.run(["mkdir", path])
        elif name == "open":
            on_path = owner is not None and module not in ("io", "codecs", "gzip")
            positional = node.args[:1] if on_path else node.args[1:2]
            modes = [*positional, *(word.value for word in node.keywords if word.arg == "mode")]
            self._open(self._text(owner) if on_path and owner else first, self._text(modes[0]) if modes else "r")
        elif name in ("write_text", "write_bytes", "read_text", "read_bytes") and owner:
            self._open(self._text(owner), name[0])
        elif name in ("replace", "sub") and len(node.args) > 1 and module != "os":
            for texts, argument in zip((call.shell.old_text, call.shell.new_text), node.args, strict=False):
                texts += [text] if DYNAMIC not in (text := self._text(argument)) else []
        elif module in ("os", "shutil") and name in _MOVES_OR_COPIES:
            if len(node.args) > 1 and DYNAMIC not in first + (target := self._text(node.args[1])):
                call.run(["cp" if name.startswith("copy") else "mv", first, target])
        elif name in _RUNNERS and (module in ("os", "subprocess", "__import__") or (not owner and name != "run")):
            self._run(node, first)
        elif name == "delete" and "://" in first:
            call.emit("external_write", request_hazard("DELETE", first))
        elif name in ("execute", "executescript", "exec_driver_sql") and not self._has_own_database:
            report_hazard(call, first, self._code)
        elif not self._has_own_database and (name in _DROPS or _deletes_all(node, name)):
            call.emit("destructive", Hazard(f"calls {shown(name)}, which destroys stored data", "delete"))
        elif owner and not self._has_own_database and (hazard := method_hazard(name, self._code)):
            call.emit("destructive", hazard)
        elif name in ("exec", "eval") and not owner and any(word in self._code for word in ("urlopen", "requests.get")):
            call.run_download()

    def _remove(self, paths: list[str], *, recursive: bool) -> None:
        if not (paths[0].startswith(DYNAMIC) and self._makes_temp):
            self._call.remove(paths, recursive=recursive)

    def _open(self, path: str, mode: str) -> None:
        call = self._call
        if len(mode) > 3 or not set(mode) & set("wax+"):
            self._opened.add(path)
            if DYNAMIC not in path and len(mode) <= 3:
                call.emit("read", read=call.paths([path]))
        elif DYNAMIC in path:
            if not self._makes_temp:
                call.emit("edit")
        elif path in self._opened or "a" in mode or "+" in mode:
            call.emit("edit", modified=call.paths([path]))
        elif not path.startswith("/dev/") or path.startswith(("/dev/sd", "/dev/nvme")):
            call.write([path])
            call.shell.made(call.path(path))

    def _run(self, node: ast.Call, first: str) -> None:
        command = node.args[0] if node.args else None
        with self._call.shell.nested(masked=True, subshell=True):
            if isinstance(command, ast.List | ast.Tuple) and command.elts:
                words = [self._text(word) for word in command.elts]
                self._call.run(["python", *words[1:]] if _name(command.elts[0]) == "executable" else words)
            elif not first.startswith(DYNAMIC):
                self._call.run_script(first)

    def _text(self, node: ast.expr) -> str:
        """The string or path that an expression stands for."""
        if isinstance(node, ast.Constant):
            return node.value.replace(DYNAMIC, "") if isinstance(node.value, str) else _UNKNOWN
        if isinstance(node, ast.Name):
            return self._values.get(node.id, _UNKNOWN)
        if isinstance(node, ast.Attribute):
            return self._text(node.value) if node.attr == "name" else self._values.get(node.attr, _UNKNOWN)
        if isinstance(node, ast.JoinedStr):
            return "".join(map(self._text, node.values))[:MAX_CODE]
        if isinstance(node, ast.FormattedValue):
            return self._text(node.value)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Div):
            glue = "/" if isinstance(node.op, ast.Div) else ""
            return (self._text(node.left) + glue + self._text(node.right))[:MAX_CODE]
        if isinstance(node, ast.Subscript):
            return "~" if self._text(node.slice) == "HOME" else _UNKNOWN
        return self._result(node) if isinstance(node, ast.Call) else _UNKNOWN

    def _result(self, node: ast.Call) -> str:
        name, args = _name(node.func), [self._text(arg) for arg in node.args]
        owner = self._text(node.func.value) if isinstance(node.func, ast.Attribute) else _UNKNOWN
        if name in _TEMP_MAKERS or name == "gettempdir":
            return "/tmp" if name == "gettempdir" else f"/tmp/tmp.{node.lineno}"
        on_os_path = isinstance(node.func, ast.Attribute) and _name(node.func.value) == "path"
        if name in _SAME_PATH or name == "text" or (name == "join" and (on_os_path or owner.startswith(DYNAMIC))):
            return "/".join(args)[:MAX_CODE] or ("." if name == "Path" else owner)
        if name in ("glob", "iglob", "rglob") and args:
            folder = "" if owner.startswith(DYNAMIC) and name != "rglob" else owner + "/"
            return f"{folder}**/{args[0]}" if name == "rglob" else folder + args[0]
        if name in ("iterdir", "listdir"):
            return f"{owner}/*" if name == "iterdir" else "*"
        if name == "home" or (name in ("getenv", "get") and args[:1] == ["HOME"]):
            return "~"
        return "." if name in ("getcwd", "cwd") else _UNKNOWN


def _in_order(tree: ast.AST, used: set[str]) -> Iterator[ast.AST]:
    """The nodes as they would run. A function that is only defined, such as a web handler, is passed over."""
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name not in used:
            continue
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.Call) and _name(node.func).startswith("write"):
            yield from (inner for child in node.args for inner in ast.walk(child))  # what is written is read first
            yield node
            waiting.append(node.func)
        else:  # a comprehension binds its names before its element uses them
            yield node
            waiting += children if isinstance(node, ast.ListComp | ast.GeneratorExp) else children[::-1]


def _name(node: ast.expr) -> str:
    if isinstance(node, ast.Call):
        return _name(node.func)
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _deletes_all(node: ast.Call, name: str) -> bool:
    """`Model.objects.all().delete()` and `collection.delete_many({})`."""
    if name == "delete" and isinstance(node.func, ast.Attribute):
        return isinstance(node.func.value, ast.Call) and _name(node.func.value) == "all"
    return name == "delete_many" and any(isinstance(arg, ast.Dict) and not arg.keys for arg in node.args[:1])
