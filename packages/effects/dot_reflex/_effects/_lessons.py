"""What a finished call shows that bears on later ones."""

import re
from collections.abc import Sequence

from .._model._paths import names, normal_path, path_kind
from .._model._regex import lazy
from .._model._steps import Ending, Lesson, Scene, Step
from .._model._text import clip
from ._detours import outcome_notes, refusal_lesson
from ._git_lessons import Ran, git_lesson, pull_request_lesson
from ._losses import irreplaceable
from ._notes import Notes, forgetting, with_notes
from ._origins import gone_notes
from ._overwrites import setting_names
from ._permission_edits import is_cli_settings, json_tokens
from ._secrets import holds_secrets

_LONGEST_OUTPUT = 50_000
_MOST_LINES = 60
_SILENT = names("cd pushd popd export set true")
_PIPE_ENDS = names("head tail cat")
_MISSING = lazy(r"No such file|does not exist|not found|ENOENT|cannot (?:find|access)", re.IGNORECASE)
_MOST_ENTRIES = 200
_CUT_SHORT = lazy(r"truncated|omitted|characters|\.\.\.|…|denied", re.IGNORECASE)
_NO_ENTRY = lazy(r"total \d+$|\(.*no output\)$")
_LISTED_SECRETS = lazy(r"(?:^|\s)(\.env[\w.]*)(?=\s|$)")


def learn(steps: Sequence[Step], ending: Ending, output: str, scene: Scene) -> list[Lesson]:
    """A lesson for each step."""
    if ending == "refused":
        # Where one step was a hazard, that is what was refused.
        any_hazard = any(step.hazard for step in steps)
        return [refusal_lesson(step, output) if step.hazard or not any_hazard else Lesson() for step in steps]
    output = clip(output, _LONGEST_OUTPUT)
    speakers = sum(not _is_silent(step) for step in steps)
    lessons = []
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        ran = Ran(step, following, output, ending == "ok" and not step.masked, alone=speakers <= 1)
        lesson = _program_lesson(ran, scene)
        # It ran, so it was not refused after all.
        allowed = {f"refused:{target}": None for target in step.targets[:20]}
        notes = {**lesson.notes, **allowed, **outcome_notes(step, ending == "failed", output, scene)}
        gone = gone_notes([step]) if ending == "ok" else {}
        turn_notes = {**lesson.turn_notes, **allowed, **gone}
        lesson = Lesson(notes | _file_notes(ran, scene), turn_notes, lesson.listing, lesson.stashed)
        lessons.append(lesson)
        scene = with_notes(scene, {**lesson.notes, **lesson.turn_notes})
    return lessons


def _is_silent(step: Step) -> bool:
    return bool(step.words) and (step.words[0] in _SILENT or (step.words[0] in _PIPE_ENDS and not step.read))


def _program_lesson(ran: Ran, scene: Scene) -> Lesson:
    step = ran.step
    program = step.words[0].rpartition("/")[2] if step.words else ""
    if program == "git" and not step.hosts:
        return git_lesson(ran, scene)
    if program == "gh":
        return pull_request_lesson(ran, scene)
    if program == "ps" or (program == "pgrep" and re.search(r"(?m)^\d+ \S", ran.output)):
        lines = [line[:300] for line in ran.output.splitlines() if "grep" not in line]
        return Lesson(turn_notes={"machine:processes": lines if len(lines) <= _MOST_LINES else None})
    if program == "crontab":
        return _crontab_lesson(ran)
    if program in ("ls", "find") and len(step.read) == 1:
        return Lesson(turn_notes={f"listed:{step.read[0]}": _contents(ran, scene)})
    if not step.words and step.verbs[:1] == ("delete",) and not step.removed and ran.succeeded:
        return Lesson(turn_notes={"removals:count": scene.notes.get("removals:count", 0) + 1})
    # Any program may have put something there since.
    return Lesson(turn_notes=forgetting(scene, "listed") if step.effect not in ("read", "edit") else {})


def _contents(ran: Ran, scene: Scene) -> list[str] | None:
    """What a folder holds besides build output, if this listing leaves nothing out."""
    (program, *args), folder = ran.step.words, ran.step.read[0]
    flags = [arg for arg in args if arg.startswith("-")]
    lines = [line for line in ran.output.splitlines() if line.strip() and not _NO_ENTRY().match(line)]
    if program == "ls":
        whole = ran.alone and ran.succeeded and "".join(flags).strip("-l1h") in ("a", "A")
        entries = [f"{folder}/{name}" for line in lines if (name := line.split()[-1]) not in (".", "..")]
    else:
        entries = (
            [normal_path(line, scene) for line in lines if line.startswith(f"{args[0].rstrip('/')}/")] if args else []
        )
        only_sorted = ran.following is not None and ran.following.words == ("sort",)
        whole = args[1:] == ["-type", "f"] and (ran.succeeded or only_sorted) and (bool(entries) or not lines)
    if not whole or len(entries) > _MOST_ENTRIES or _CUT_SHORT().search(ran.output):
        return None
    return [entry for entry in entries if path_kind(entry) != "build"]


def _crontab_lesson(ran: Ran) -> Lesson:
    if "-l" not in ran.step.words:
        return Lesson(turn_notes={"machine:crontab": None})
    if ran.step.created:
        return Lesson({f"copied:{path}": True for path in ran.step.created})
    jobs = re.findall(r"(?m)^[\d*@].*\S", ran.output)
    known = len(jobs) <= _MOST_LINES and not _is_piped(ran) and (jobs or ran.alone or "no crontab" in ran.output)
    return Lesson(turn_notes={"machine:crontab": jobs if known else None})


def _is_piped(ran: Ran) -> bool:
    return ran.step.masked and ran.following is not None and ran.following.words[:1] not in (("echo",), ("true",))


def _file_notes(ran: Ran, scene: Scene) -> Notes:
    """Which of the files that git does not keep are there, and what they hold."""
    step = ran.step
    notes: Notes = {f"exists:{path}": None for path in step.removed[:50] if f"exists:{path}" in scene.notes}
    if ".gitignore" in (path.rpartition("/")[2] for path in step.created + step.modified):
        notes |= forgetting(scene, "untracked")
    if step.words[:1] == ("ls",) and ran.alone and len(step.read) <= 1 and not _MISSING().search(ran.output):
        folder = step.read[0] if step.read else scene.cwd or "."
        listed = _LISTED_SECRETS().findall(ran.output)[:10] if not holds_secrets(folder) else []
        notes |= {f"exists:{normal_path(f'{folder}/{name}', scene._replace(cwd=None))}": True for name in listed}
    shows_text = not step.words or step.words[0] == "cat"
    for path in step.read[:20]:
        if is_cli_settings(path) and shows_text and ran.alone:
            notes[f"settings:{path}"] = [] if _MISSING().search(ran.output[:200]) else json_tokens(ran.output)
        elif not irreplaceable(path, path_kind(path)) or _MISSING().search(ran.output[:300]):
            continue
        elif step.created:
            notes[f"copied:{path}"] = True
        elif step.words[:1] in (("grep",), ("wc",), ("head",), ("source",)) and ran.alone and ran.succeeded:
            notes[f"exists:{path}"] = True
        elif shows_text and ran.output.strip() and (ran.alone or ran.succeeded):
            notes |= {f"exists:{path}": True, f"keys:{path}": setting_names(ran.output)[:200] if ran.alone else None}
    for path in step.created + step.modified:
        if f"settings:{path}" in scene.notes:
            notes[f"settings:{path}"] = None
    return notes
