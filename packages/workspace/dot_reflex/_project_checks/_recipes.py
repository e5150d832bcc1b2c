"""Makefiles and justfiles, read as text: each target and the shell that it runs."""

import posixpath
import re

from ._project import Project, inside

Tasks = dict[str, list[str]]  # a name -> its scripts, each of which starts in the task's folder

_MAKE_VARIABLE = re.compile(r"(?:(?:export|override) +)*([\w.-]+) *([:?+!]*)= *(.*)")
_MAKE_RULE = re.compile(r"([^\s:=#][^:=#]*)::?(?!=)([^;#]*)(?:;(.*))?")
_MAKE_USE = re.compile(r"\$[({]([^$(){}]*)[)}]")
_JUST_VARIABLE = re.compile(r"""(?:export +)?([\w-]+) *:= *["']?(.*?)["']?\s*$""")
_JUST_RECIPE = re.compile(r"""@?([\w-]+)((?:"[^"]*"|'[^']*'|[^:"'#])*):(?!=)([^#]*)""")
_JUST_PARAMETER = re.compile(r"""([*+$]*)([\w-]+)(=(?:"[^"]*"|'[^']*'|\S+))?""")
_DOLLAR, _OPEN, _CLOSE = "\ue000", "\ue001", "\ue002"  # stand for shell syntax while make's own is replaced
_MOST_CHARACTERS = 20_000


def make_targets(project: Project, path: str) -> Tasks:
    """The first target is also under the empty name, unless another is the default."""
    variables = {"MAKE": "make", "CURDIR": ".", "PWD": ".", "RM": "rm -f", "CC": "cc", "CXX": "c++"}
    needs: Tasks = {}
    recipes: Tasks = {}
    current: list[str] = []
    for line in _make_lines(project, path, {path}):
        if line.startswith("\t") or (current and line.startswith("  ") and "=" not in line.split("-")[0]):
            for target in current:
                recipes[target].append(line.strip())
        elif found := _MAKE_VARIABLE.match(line.strip()):
            name, kind, value = found[1], found[2], found[3].partition(" #")[0].strip()
            if kind != "?" or name not in variables:
                variables[name] = f"{variables.get(name, '')} {value}" if kind == "+" else value
        elif found := _MAKE_RULE.match(line):
            current = [target for target in found[1].split() if not target.startswith(".") and "%" not in target]
            for target in current:
                needs.setdefault(target, []).extend([] if "=" in found[2] else [found[2]])
                recipes.setdefault(target, []).extend([found[3]] if found[3] else [])
    tasks: Tasks = {}
    for target, lines in recipes.items():
        before = [f"make {name}" for name in _expanded(" ".join(needs[target]), variables).split() if name in recipes]
        scripts = (_expanded(line.replace("$@", target), variables).lstrip("@-+ ") for line in lines)
        tasks[target] = [*before, *filter(None, scripts)]
    default = variables.get(".DEFAULT_GOAL") or next(iter(tasks), None)
    return tasks | ({"": [f"make {default}"]} if default else {})


def _make_lines(project: Project, path: str, seen: set[str]) -> list[str]:
    lines = []
    for line in re.sub(r"\\\n[ \t]*", " ", project.text(path)).split("\n"):
        if not (found := re.match(r"-?include +(.*)", line)):
            lines.append(line)
            continue
        for name in found[1].split():
            included = inside(posixpath.dirname(path), name)
            if included and included not in seen and not posixpath.basename(name).startswith(".env"):
                seen.add(included)
                lines += _make_lines(project, included, seen)
    return lines


def _expanded(line: str, variables: dict[str, str]) -> str:
    def value(use: re.Match[str]) -> str:
        function, _, rest = use[1].partition(" ")
        if function == "shell":
            return f"{_DOLLAR}{_OPEN}{rest}{_CLOSE}"
        if function == "call":
            return variables.get(rest.split(",")[0].strip(), "true").replace("$$", _DOLLAR)
        return variables.get(use[1], "").replace("$$", _DOLLAR)

    line = line.replace("$$", _DOLLAR)
    for _ in range(8):  # a variable may name another, or itself
        line = _MAKE_USE.sub(value, line)[:_MOST_CHARACTERS]
    return line.translate({ord(_DOLLAR): "$", ord(_OPEN): "(", ord(_CLOSE): ")"})


def just_recipes(project: Project, path: str) -> Tasks:
    """A recipe that needs an argument is under its name and a space, so that it is followed but never offered."""
    blocks = re.findall(r"(?m)^([^\s#\[].*)((?:\n(?:[ \t].*|$))*)", re.sub(r"\\\n[ \t]*", " ", project.text(path)))
    variables = {found[1]: found[2] for head, _ in blocks if (found := _JUST_VARIABLE.match(head))}
    tasks: Tasks = {}
    for head, body in blocks:
        if alias := re.match(r"alias +([\w-]+) *:= *([\w-]+)", head):
            tasks[alias[1] + " "] = [f"just {alias[2]}"]
        elif ":=" not in head and (found := _JUST_RECIPE.match(head)):
            parameters = _JUST_PARAMETER.findall(found[2])
            known = variables | {name: default[1:].strip("\"'") for _, name, default in parameters}
            needs_one = any(not default and "*" not in marks for marks, _, default in parameters)
            body = re.sub(r"\{\{\s*(.*?)\s*\}\}", lambda use: known.get(use[1], ""), body)  # noqa: B023
            lines = [line.strip().lstrip("@-") for line in body.split("\n") if line.strip()]
            if lines[:1] and lines[0].startswith("#!"):
                lines = ["\n".join(lines)] if re.search(r"\b(?:ba|z)?sh\b", lines[0]) else ["script"]
            needs = re.findall(r"[\w-]+", re.sub(r"\(([\w-]+)[^)]*\)", r"\1", found[3]))
            tasks[found[1] + " " * needs_one] = [*(f"just {name}" for name in needs), *lines]
            tasks.setdefault("", [f"just {found[1]}"])
    return tasks
