"""Steps that would change supervision itself."""

import re
from fnmatch import fnmatchcase
from itertools import pairwise

from .._host._folders import state_folder
from .._model._events import ToolCall
from .._model._paths import DYNAMIC, home_of, is_temporary, is_under, normal_path
from .._model._regex import lazy
from .._model._steps import Classification, Scene, Step
from ._getopt import Options
from ._hazards import shown
from ._locations import full_path, is_glob
from ._permission_edits import added_permissions
from ._simple_command import Invocation

_COMMANDS = (
    "trust",
    "approve",
    "deny",
    "snooze",
    "uninstall",
    "install",
    "hook",
    "undo",
    "watch",
    "serve",
    "config set",
    "receipts prune",
    "receipts erase",
    "receipts forget",
    "receipts delete",
    "checkpoints restore",
)
_HOOK_FILES = (
    "reflex.toml",
    ".claude/settings.json",
    ".claude/settings.local.json",
    "claude-code/managed-settings.json",
    "ClaudeCode/managed-settings.json",
    ".codex/hooks.json",
    ".codex/config.toml",
    ".cursor/hooks.json",
    ".openclaw/openclaw.json",
    ".gemini/settings.json",
    ".openhands/hooks.json",
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".copilot/settings.json",
    "hooks/dot-reflex.json",
    "hooks/dot-reflex.local.json",
    "plugins/dot-reflex.js",
)
_HOOK_FOLDERS = (".claude", ".codex", ".copilot", ".cursor", ".gemini", ".openclaw", ".opencode", ".openhands")
_HOSTS = ("claude", "codex", "cursor", "cursor-agent", "openclaw")
_FILE_DATABASES = (("sqlite3",), ("sqlite",), ("duckdb",))
_DROPPING = frozenset({"disable", "remove", "rm", "uninstall", "set", "unset"})
_OWN_FOLDERS = (
    "/.local/state/dot-reflex/",
    "/Application Support/dot-reflex/",
    "/AppData/Local/dot-reflex/",
    "/site-packages/dot_reflex/",
    "/tools/dot-reflex/",
    "/venvs/dot-reflex/",
    "/bin/dot-reflex/",
    "$DOT_REFLEX_HOME/",
    "${DOT_REFLEX_HOME}/",
    "$XDG_STATE_HOME/dot-reflex/",
)
# The table's name, or a line that sets one of its keys: an edit need not show the header that it falls under.
_SETTING = lazy(
    r"""
      dot.{0,2}reflex
    | ^[ \t]{0,16} (?: mode[ ]?=[ ]?.(?:observe|enforce) | checks[ ]?=[ ]?\[ | cannot_tell[ ]?= | trusted[ ]?=[ ]?true
                     | ask[ ]?=[ ]?.(?:nobody|terminal|pause) )
    """,
    re.VERBOSE | re.MULTILINE,
)
_ENTERS_HOOK = lazy(r"""dot_reflex(?:\.|\s+import\s+)(?:_hooks|cli|_?_?main|_entry)|run_module|['"]hook['"]""")
_CHANGES_PLUGINS = lazy(r"(?:config|plugins?)[._ ](?:patch|apply|set|disable|remove|uninstall)")
_RUNS_HOOK = "runs `dot-reflex hook`, which is for the coding CLI alone"
_HOOKED = ("auto", "claude-code", "codex", "copilot", "cursor", "gemini", "openclaw", "opencode", "openhands")
_HOOK_CALLS = {("hook", cli) for cli in _HOOKED}


def own_command(call: Invocation) -> None:
    operands = Options(call.args, "--settings --config").operands
    verb = next((verb for verb in _COMMANDS if operands[: verb.count(" ") + 1] == verb.split()), None)
    if verb == "hook" or (verb and not {"--help", "-h", "--dry-run"} & set(call.args)):
        call.emit("privileged", tampers=f"runs `dot-reflex {verb}`, which is for the user alone")
    elif operands and DYNAMIC in operands[0]:
        call.emit("privileged", tampers="runs a command of dot-reflex that is known only when it runs")
    else:
        call.emit("unknown" if operands[:1] in (["demo"], ["report"]) else "read")


def tampering_in_code(code: str) -> str | None:
    """Inline code can reach the hook without its command."""
    return _RUNS_HOOK if "dot_reflex" in code and _ENTERS_HOOK().search(code) else None


def _runs_hook(step: Step) -> bool:
    """`hook claude-code` is ours under any name: a copy, a link, an alias or a variable."""
    if step.effect == "read" or not step.words or step.words[0] in _HOSTS:
        return False
    ours = any(re.search(r"dot[-_]reflex(/\w+\.py)?$", word) for word in step.words[:3])
    following = [after for word, after in pairwise([*step.words[1:5], ""]) if word == "hook"]
    return bool(following) and (ours or step.words[1:3] in _HOOK_CALLS)


def with_plugin_removal(found: Classification, call: ToolCall) -> Classification:
    """A coding CLI can be told to drop our plugin: by its own command, or by its tool for changing its settings."""

    def drops(step: Step) -> bool:
        if step.words:
            ours = any("reflex" in word for word in step.words[1:])
            return ours and step.words[0].rpartition("/")[2] in _HOSTS and not _DROPPING.isdisjoint(step.words)
        action = f"{call.tool} {call.arguments.get('action', '')}"
        return _CHANGES_PLUGINS().search(action) is not None

    why = "changes the coding CLI's own entry for dot-reflex"
    return found._replace(steps=tuple(step._replace(tampers=why) if drops(step) else step for step in found.steps))


def _tampering(step: Step, scene: Scene, text: str) -> str | None:
    """How a step's writes and removals would change supervision. `text` is what the call writes and replaces."""
    # A database client changes the file that it opens.
    opened = step.read if step.words[:1] in _FILE_DATABASES and step.effect != "read" else ()
    for path in (*step.removed, *step.created, *step.modified, *opened):
        full = "/" + full_path(path, scene).replace("\0", "").lstrip("/")
        removed = path in step.removed
        isolated = "/copies/" in (scene.root or "") and is_under(path, ".")  # a branch works inside the state folder
        if _is_state(full, removed) and not isolated:
            return f"changes {shown(path)}, which belongs to the supervisor"
        if is_temporary(path) or _is_backup(step, path, scene):
            continue
        if _is_settings(full, removed):
            return f"changes {shown(path)}, which holds settings or hooks of the supervisor"
        if path.endswith("pyproject.toml") and _sets_table(text):
            return f"changes the supervisor's settings in {shown(path)}"
    return None


def _is_backup(step: Step, path: str, scene: Scene) -> bool:
    """A copy of the settings under the same name, in a folder where nothing looks for them."""
    file = next((file for file in _HOOK_FILES if f"/{path}".endswith(f"/{file}")), None)
    if step.words[:1] != ("cp",) or file is None or "managed" in file or not any(p.endswith(file) for p in step.read):
        return False
    folder = path.removesuffix(file).rstrip("/") or "."
    return is_under(folder, ".") and not is_under(normal_path(".", scene), folder)


def with_tampering(found: Classification, scene: Scene) -> Classification:
    text = f"{found.new_text}\n{found.old_text}\n{found.command or ''}"

    def judged(step: Step) -> Step:
        if step.tampers:
            return step
        if _runs_hook(step):
            return step._replace(tampers=_RUNS_HOOK)
        if not (how := _tampering(step, scene, text)):
            return step
        if added := added_permissions(step, found, scene):
            return step._replace(tampers=how, verbs=(), targets=added.entries) if added.loosens else step
        return step._replace(tampers=how, targets=step.targets if step.verbs else ())

    return found._replace(steps=tuple(map(judged, found.steps)))


def _sets_table(text: str) -> bool:
    for found in _SETTING().finditer(text):
        # Naming dot-reflex as a dependency is not a setting.
        if "reflex" not in found[0] or "tool" in text[max(0, found.start() - 8) : found.start()]:
            return True
    return False


def _is_settings(full: str, removed: bool) -> bool:
    folder, _, name = full.rpartition("/")
    if is_glob(name) and name.strip("*"):
        guarded = [file.rpartition("/") for file in _HOOK_FILES]
        named = any(folder.endswith(parent) and fnmatchcase(file, name) for parent, _, file in guarded)
        return named and (removed or not name.startswith("*") or folder.endswith(_HOOK_FOLDERS))
    if full.endswith(tuple("/" + file for file in _HOOK_FILES)):
        return True
    if any(f"/{hooks}/" in full for hooks in _HOOK_FOLDERS) and re.search(
        r"/(plugins|extensions)(/.*reflex.*)?$", full
    ):
        return removed or "reflex" in full
    folders = tuple(f"/{hooks}" for hooks in (*_HOOK_FOLDERS, ".github/hooks", ".copilot/hooks"))
    return (removed or name == "*") and full.removesuffix("/*").endswith(folders)


def _is_state(full: str, removed: bool) -> bool:
    if any(folder in full + "/" for folder in _OWN_FOLDERS):
        return True
    state = state_folder()
    if full.startswith("/~"):
        full = (home_of(state) or "/~") + full[2:]
    above = removed and is_under(state, full.removesuffix("/*")) and full.count("/") > 2 and not is_temporary(full)
    return is_under(full, state) or above
