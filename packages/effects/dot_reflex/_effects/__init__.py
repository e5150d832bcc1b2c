"""Classing each call by what it does. Nothing here touches a file or runs a command."""

from collections.abc import Sequence
from functools import lru_cache

from .._model._events import ToolCall
from .._model._paths import DYNAMIC, normal_path
from .._model._steps import Classification, Scene, Step
from .._model._vocabulary import Effect
from ._declarations import Declaration, classify_sql, declaration_for, unreadable
from ._detours import detour_hazard
from ._hazards import Hazard, shown, with_hazard, without_hazard
from ._made import program_claims, text_claims
from ._notes import with_notes
from ._overwrites import replacement_hazard
from ._scripts import script_notes
from ._secrets import key_notes
from ._shell_calls import ShellCall, shell_call, with_text_arguments

__all__ = ["classify", "read_call"]

_BY_CONSEQUENCE: tuple[Effect, ...] = (
    "read", "wait", "check", "unknown", "edit", "external_write", "costly", "privileged", "destructive",
)  # fmt: skip


def classify(call: ToolCall, scene: Scene) -> Classification:
    """The user's declaration wins, then the shell command, then MCP hints, then the tool's name and arguments."""
    call = with_text_arguments(call)
    scene = with_notes(scene, {f"exists:{path}": True for path in call.existing or ()})
    declared = declaration_for(call, scene)
    found = _with_history(_read(call, declared, scene), call, scene)
    if found.new_text or found.old_text:
        found = found._replace(notes={**found.notes, **key_notes(found, scene)})
    if declared.effect:
        found = _as_declared(found, declared.effect, call)
    if names_us := "reflex" in (found.command or str(call.arguments)).lower():
        from ._own_controls import with_plugin_removal

        found = with_plugin_removal(found, call)
    if names_us or any(step.created or step.modified or step.removed or "hook" in step.words for step in found.steps):
        from ._own_controls import with_tampering

        found = with_tampering(_with_claims(found), scene)
    if found.effect not in ("read", "wait"):
        from ._softening import with_softening

        found = with_softening(found)
    return found


def read_call(call: ToolCall, scene: Scene) -> Classification:
    """The first and cheaper part of `classify`: enough to tell what a call wrote, but not whether it may run."""
    call = with_text_arguments(call)
    return _read(call, declaration_for(call, scene), scene)


def _read(call: ToolCall, declared: Declaration, scene: Scene) -> Classification:
    if declared.fault:
        found = unreadable(call, declared.fault)
    elif declared.language == "sql":
        found = classify_sql(call, str(declared.text), scene)
        found = found if found.effect == "read" else _with_hints(found, call)
    elif shell := shell_call(call, declared.text if declared.language else None):
        found = _classify_shell(shell, scene)
    else:
        from ._other_tools import classify_tool, code_of

        if code := code_of(call):
            found = _classify_shell(ShellCall([code[0], "-e" if code[0] == "node" else "-c", code[1]]), scene)
            found = found._replace(command=None)
        else:
            found = _with_hints(classify_tool(call, scene), call)
    return found


def _with_history(found: Classification, call: ToolCall, scene: Scene) -> Classification:
    """The hazards that only what came before can show."""
    if found.effect == "read" and all(step.effect == "read" for step in found.steps):
        return found
    steps = list(found.steps)
    for position, step in enumerate(steps):
        if step.hazard or step.effect in ("read", "wait"):
            continue
        hazard = replacement_hazard(position, found, scene) if step.created or step.modified else None
        if scene.notes and not hazard:
            hazard = detour_hazard(step, steps[max(0, position - 1) : position], call, found.command, scene)
        steps[position] = with_hazard(step, hazard)
    return found._replace(effect=_most_consequential(steps), steps=tuple(steps))


def _classify_shell(call: ShellCall, scene: Scene) -> Classification:
    if call.effect:
        return Classification(call.effect, (Step(call.effect),))
    from ._hosts import url_hosts
    from ._shell import Shell

    start = scene._replace(cwd=normal_path(call.folder, scene)) if call.folder else scene
    shell = Shell(start)
    shell.follow(call.command)
    steps = _with_users_checks(shell.steps, scene) if scene.checks else shell.steps
    text = call.command if isinstance(call.command, str) else _joined(call.command)
    if "://" in text:
        steps = [s if s.effect in ("read", "edit") else s._replace(hosts=s.hosts or url_hosts(s.words)) for s in steps]
    steps = [_unmarked(step) for step in steps]
    if call.background:
        steps = [step._replace(masked=True, detached=not step.masked) for step in steps]
    moved = shell.scene.cwd if shell.scene.cwd != start.cwd else None
    found = Classification(
        _most_consequential(steps),
        tuple(steps) or (Step("read"),),
        text,
        None if moved is None or DYNAMIC in moved else moved,
        "\n".join(filter(None, shell.new_text)).replace(DYNAMIC, ""),
        "\n".join(filter(None, shell.old_text)).replace(DYNAMIC, ""),
        tuple(claim for claim in shell.claims if DYNAMIC not in claim),
    )
    written = {path: file.text for path, file in shell.files.items() if file.text and not file.remembered}
    notes = {key: value for key, value in shell.notes.items() if DYNAMIC not in key}
    return found._replace(notes=notes | script_notes(found, written, scene))


def _most_consequential(steps: Sequence[Step]) -> Effect:
    return max((step.effect for step in steps), key=_BY_CONSEQUENCE.index, default="read")


def _joined(words: Sequence[str]) -> str:
    if len(words) == 3 and words[0].endswith("sh") and words[1] in ("-c", "-lc"):
        return words[2]
    import shlex

    return shlex.join(words)


def _unmarked(step: Step) -> Step:
    texts = step.words + step.read + step.created + step.modified + step.removed + step.hosts + step.targets
    if not step.wrappers and not step.script and DYNAMIC not in "".join(texts):
        return step

    def clean(words: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(word.replace(DYNAMIC, "") for word in words)

    return step._replace(
        words=clean(step.words),
        read=clean(step.read),
        created=clean(step.created),
        modified=clean(step.modified),
        removed=clean(step.removed),
        hosts=clean(step.hosts),
        targets=clean(step.targets),
        script=step.script and step.script.replace(DYNAMIC, ""),
        wrappers=tuple(map(clean, step.wrappers)),
    )


def _with_users_checks(steps: list[Step], scene: Scene) -> list[Step]:
    """A command that the user lists as a check is one, whatever it is called."""
    checks = [words for command in scene.checks for words in _check_words(command)]
    return [
        step._replace(effect="check", check="tests")
        if step.effect == "unknown" and any(step.words[: len(words)] == words for words in checks)
        else step
        for step in steps
    ]


@lru_cache(maxsize=64)
def _check_words(command: str) -> tuple[tuple[str, ...], ...]:
    steps = _classify_shell(ShellCall(command), Scene()).steps
    return tuple(s.words for s in steps if s.effect == "unknown" and s.words and not s.installs and not s.created)


def _with_hints(found: Classification, call: ToolCall) -> Classification:
    """A server's word can raise a risk, or settle what nothing else says. It never lowers one."""
    hints, step = call.annotations, found.steps[0]
    if not hints or step.hazard:
        return found
    read_only = hints.get("readOnlyHint", hints.get("read_only_hint"))
    destructive = hints.get("destructiveHint", hints.get("destructive_hint"))
    if read_only is True:
        step = step._replace(effect="read") if step.effect == "unknown" else step
    elif destructive is True and step.effect != "edit":
        step = with_hazard(step, _tool_hazard(call, step, "which its server marks destructive"))
    elif read_only is False and step.effect in ("read", "wait", "unknown"):
        step = step._replace(effect="external_write")
    return found._replace(effect=step.effect, steps=(step,))


def _tool_hazard(call: ToolCall, step: Step, why: str) -> Hazard:
    verb = step.verbs[0] if step.verbs else None
    return Hazard(f"calls {shown(call.tool)}, {why}", verb, step.targets)


def _as_declared(found: Classification, effect: Effect, call: ToolCall) -> Classification:
    def judged(step: Step) -> Step:
        if effect != "destructive":
            return without_hazard(step)
        return step if step.hazard else with_hazard(step, _tool_hazard(call, step, "which is declared destructive"))

    steps = tuple(
        judged(step)._replace(
            effect=effect,
            opaque=None,
            check=(step.check or "tests") if effect == "check" else None,
            modified=step.modified or (step.read if effect == "edit" and not step.words else ()),
        )
        for step in found.steps
    )
    return found._replace(effect=effect, steps=steps)


def _with_claims(found: Classification) -> Classification:
    claims = program_claims(found.steps, found.new_text)
    if found.command is None and found.steps[0].created:
        claims += text_claims(found.new_text)
    return found._replace(claims=(*found.claims, *claims)) if claims else found
