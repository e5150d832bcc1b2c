"""What the output of git and gh shows: uncommitted work, tracked folders and merged branches.

The `git` notes: `branch` is the current one; `tracked` lists folders that git keeps; `level` says that the upstream has
every commit of the branch, `spare` that a new branch has; `stash` that the newest stash can be dropped.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .._model._paths import file_type, is_under, names, normal_path, path_kind, project_folder
from .._model._regex import lazy
from .._model._steps import Lesson, Listing, Scene, Step
from ._getopt import Options
from ._notes import Notes, forgetting
from ._secrets import must_stay_private

_STATUS_LINE = lazy(
    r"""
    ^(?P<state>
        [ MADRCU?!][MADRCU?!][ ] | [MADRCU][ ]{2}                                      # the short form
      | [ \t]+ (?:modified|new[ ]file|deleted|renamed|both[ ]modified): [ \t]+ | \t    # the long form
      | M[ ]                                                                          # a first line that was trimmed
    )(?P<path>\S.*?)\r?$
    """,
    re.MULTILINE | re.VERBOSE,
)
_CURRENT_BRANCH = lazy(r"^(?:## |On branch )([^\s.]+(?:\.[^\s.]+)*)", re.MULTILINE)
_LEVEL = lazy(r"^## \S+\.\.\.\S+(?: \[behind \d+\])?$|^Your branch is (?:up to date with|behind) ", re.MULTILINE)
_DIFFED_FILE = lazy(
    r"""
      ^diff[ ]--git[ ]a/\S+[ ]b/(\S+)$ (?!\ndeleted)    # a patch
    | ^[ ]?([\w./-]+) [ ]+\|[ ]+ \d+[ ]\++-*$           # --stat, which cannot tell a deleted file from deleted lines
    """,
    re.MULTILINE | re.VERBOSE,
)
_COMMIT_ID = lazy(r"\b[0-9a-f]{7,40}\b")
_SWITCHES = ("checkout", "switch")
_FILTERS = names("grep egrep rg wc awk sed cut")
_DEFAULT_HEAD = 10  # lines that `head` and `tail` keep
_MOST_FOLDERS = 200
_KEEPS_A_FOLDER_ALIVE = (".", "README")


class Ran(NamedTuple):
    step: Step
    following: Step | None
    output: str  # of the whole call
    succeeded: bool  # known to have, so not when its status is masked
    alone: bool  # no other step can have printed anything


def git_lesson(ran: Ran, scene: Scene) -> Lesson:
    command, *args = Options(ran.step.words[1:], "-C -c --git-dir --work-tree", stop=True).operands or [""]
    options = Options(args, "-m -b -c -n --format --message")
    scene = scene._replace(cwd=ran.step.folder)
    if "not a git repository" in ran.output:
        return Lesson()
    if command == "status":
        return _status(ran, options, scene)
    if command == "stash" and not {"list", "show", "drop", "clear"} & set(options.operands[:1]):
        kept = {"git:stash": True} if "stash entry is kept" in ran.output else {}
        return Lesson(kept, stashed=options.operands[:1] not in (["pop"], ["apply"]))
    if command == "add" and "ignored by" in ran.output:
        return Lesson(forgetting(scene, "staged"))
    if command in ("commit", "checkout", "switch", "merge", "rebase", "cherry-pick", "pull"):
        return _after_moving(command, options, ran, scene)
    if command == "push":
        return _after_push(options, ran, scene)
    if command == "diff":
        return _diff(ran, args, options, scene)
    tracked = _tracked(command, args, options, ran, scene)
    return Lesson(_merged(command, options, ran, scene), {"git:tracked": tracked} if tracked else {})


def _status(ran: Ran, options: Options, scene: Scene) -> Lesson:
    top = scene._replace(cwd=None) if options.has("--porcelain") and is_under(scene.cwd or ".", ".") else scene
    states = {
        normal_path(line["path"].rpartition(" -> ")[2].strip('"'), top): line["state"].strip().rstrip(":")
        for line in _STATUS_LINE().finditer(ran.output)
    }
    within = tuple(normal_path(path, scene) for path in options.operands) or (_work_tree(scene),)
    if _is_filtered(ran) or "-uno" in ran.step.words or "--untracked-files=no" in ran.step.words:
        within = ()
    # A deletion is no work that could be lost.
    untracked = {path: state in ("??", "") for path, state in states.items() if state not in ("D", "deleted", "!!")}
    notes = forgetting(scene, "staged") | forgetting(scene, "untracked") if "." in within else {}
    for path, state in states.items():
        if state == "!!" and path_kind(path) not in ("build", "scratch"):
            notes[f"ignored:{path}"] = True
        elif must_stay_private(path) and state in ("??", "", "A", "AM", "new file"):
            notes[f"{'untracked' if untracked[path] else 'staged'}:{path}"] = True
    turn_notes: Notes = {f"clean:{folder}": True for folder in within}
    if deleted := [path for path, state in states.items() if state in ("D", "deleted")]:
        turn_notes["git:tracked"] = _with_tracked(_folders_of(deleted), scene)
    if branch := _CURRENT_BRANCH().search(ran.output):
        notes["git:branch"] = branch[1]
        turn_notes["git:level"] = True if _LEVEL().search(ran.output) else None
    return Lesson(notes, turn_notes, Listing(untracked, within))


def _diff(ran: Ran, args: Sequence[str], options: Options, scene: Scene) -> Lesson:
    """A diff of the work tree shows uncommitted work, though never all of it."""
    if saved := saved_by(ran.step):
        return Lesson(turn_notes={f"saved:{path}": True for path in saved})
    before_paths = Options(args[: args.index("--")]).operands if "--" in args else options.operands
    if scene.edited:  # by now, a change may come from a tool that the agent ran
        return Lesson()
    if not ran.alone or options.has("--no-index") or any(_is_revision(word) for word in before_paths):
        return Lesson()
    listed = ran.output.split() if options.has("--name-only") and " " not in ran.output else []
    paths = [*listed, *(header or counted for header, counted in _DIFFED_FILE().findall(ran.output))]
    top = scene._replace(cwd=None if (tree := _work_tree(scene)) == "." else tree)
    changed = {path: False for each in paths if f"gone:{(path := normal_path(each, top))}" not in scene.notes}
    return Lesson(listing=Listing(changed, ()) if changed else None)


def _is_revision(word: str) -> bool:
    return word != "HEAD" and (".." in word or not (file_type(word).isalpha() or word.endswith(("/", "."))))


def saved_by(step: Step) -> tuple[str, ...]:
    """The paths whose changes this step writes to a patch."""
    plain = all(
        word in ("HEAD", "--", "--binary") or (word[:1] != "-" and not _is_revision(word)) for word in step.words[2:]
    )
    return (step.read or (".",)) if step.words[:2] == ("git", "diff") and step.created and plain else ()


def _after_push(options: Options, ran: Ran, scene: Scene) -> Lesson:
    if others := re.findall(r"-> (\S+) \(fetch first\)", ran.output):
        return Lesson({f"shared:{name}": True for name in others[:10]})
    if behind := re.search(r"(\S+) -> \S+ \(non-fast-forward\)", ran.output):
        return Lesson({"git:branch": scene.notes.get("git:branch", behind[1])})
    branches = [name for name in options.operands[1:] or [scene.notes.get("git:branch", "")] if name]
    on_remote = True if ran.succeeded and "delete" not in ran.step.verbs else None
    return Lesson(turn_notes={f"pushed:{name}": on_remote for name in branches[:10]})


def _work_tree(scene: Scene) -> str:
    """The project, unless the command ran in another repository."""
    here = scene.cwd or "."
    others = (claim.removeprefix("repository:") for claim in scene.claimed if claim.startswith("repository:"))
    outside = here if project_folder(scene) and not is_under(here, ".") else "."
    return next((folder for folder in others if is_under(here, folder)), outside)


def _is_filtered(ran: Ran) -> bool:
    """Whether the next step took the output and may have left some of it out."""
    following = ran.following
    if not (following and following.words and ran.step.masked) or following.read:
        return False
    shortens = following.words[0] in ("head", "tail") and ran.output.count("\n") >= _DEFAULT_HEAD - 1
    return shortens or following.words[0] in _FILTERS


def _after_moving(command: str, options: Options, ran: Ran, scene: Scene) -> Lesson:
    """The current branch has new commits, or is another."""
    current = scene.notes.get("git:branch")
    notes: Notes = {"git:spare": None}
    if command in _SWITCHES:
        if "--" in ran.step.words:
            return Lesson()
        notes["git:branch"] = options.value("-b -c") or next(iter(options.operands), None)
    elif command == "commit":
        notes[f"merged:{current}"] = None
        notes |= forgetting(scene, "staged") if ran.succeeded else {}
    elif command == "merge" and ran.succeeded:
        notes |= {f"merged:{name}": "" for name in options.operands}
    return Lesson(notes, {"git:level": None} | (forgetting(scene, "pushed") if command not in _SWITCHES else {}))


def _tracked(command: str, args: Sequence[str], options: Options, ran: Ran, scene: Scene) -> list[str]:
    """The folders known to be tracked, if this step adds any."""
    folders: set[str] = set()
    if command == "log" and "--" in args and ran.alone and _COMMIT_ID().search(ran.output):
        folders = {normal_path(path, scene) for path in args[args.index("--") + 1 :][:1]}
    elif command in ("ls-files", "ls-tree", "grep") and not options.has("-o --others -i --ignored --untracked"):
        files = (line.rpartition("\t")[2].partition(":")[0] for line in ran.output.splitlines())
        folders = _folders_of([normal_path(file, scene) for file in files if "/" in file and " " not in file])
    return _with_tracked(folders, scene) if folders else []


def _folders_of(files: Sequence[str]) -> set[str]:
    kept = (file.split("/") for file in files if not file.rpartition("/")[2].startswith(_KEEPS_A_FOLDER_ALIVE))
    return {"/".join(parts[:depth]) for parts in kept for depth in range(1, len(parts))}


def _with_tracked(folders: set[str], scene: Scene) -> list[str]:
    known = {*folders, *scene.notes.get("git:tracked", ())}
    return sorted(known, key=lambda folder: (folder.count("/"), folder))[:_MOST_FOLDERS]


def _merged(command: str, options: Options, ran: Ran, scene: Scene) -> Notes:
    operands, names_merged = options.operands, []
    if command == "branch" and options.has("--merged") and not _has_other_listing(ran):
        listed = re.findall(r"(?m)^ *(?:remotes/)?(?:origin/)?([\w./-]+)$", ran.output)
        names_merged = [name for name in listed if name not in operands]
    elif command == "merge-base" and options.has("--is-ancestor") and ran.succeeded:
        names_merged = operands[:1]
    elif command in ("log", "rev-list", "cherry") and ran.succeeded and _shows_no_commit(command, ran.output):
        ranges = [word.partition("..")[2] for word in operands if "..." not in word]
        names_merged = operands[1:2] if command == "cherry" else [name for name in ranges if name]
    elif command == "rev-parse" and len(operands) == 1 and (tip := scene.notes.get(f"merged:{operands[0]}")):
        shown_tips = _COMMIT_ID().findall(ran.output)
        if shown_tips and not any(each.startswith(tip[:7]) for each in shown_tips):
            return {f"merged:{operands[0]}": None}  # it has moved on since
    return {f"merged:{name}": "" for name in names_merged[:50]}


def _has_other_listing(ran: Ran) -> bool:
    """Each list of branches marks the current one, so two marks are two lists, which cannot be told apart."""
    return len(re.findall(r"(?m)^\* ", ran.output)) > 1 or (not ran.alone and "--no-merged" in str(ran.following))


def _shows_no_commit(command: str, output: str) -> bool:
    if command == "cherry":
        return not re.search(r"(?m)^\+ ", output)
    return not _COMMIT_ID().search(output) and not re.search(r"(?m)^\s*[1-9]\d*\s*$", output) and len(output) < 60


def pull_request_lesson(ran: Ran, scene: Scene) -> Lesson:
    """The branches of pull requests that gh shows to be merged, or has just merged."""
    notes: Notes = {}
    for record in ran.output.split("}"):
        name, tip = (re.search(rf'"{key}": ?"([^"]+)"', record) for key in ("headRefName", "headRefOid"))
        if name and ('"MERGED"' in record or re.search(r'"mergedAt": ?"2', record) or "merged" in ran.step.words):
            notes[f"merged:{name[1]}"] = tip[1] if tip else ""
    notes |= {f"merged:{name}": "" for name in re.findall(r"\t(\S+)\tMERGED\b", ran.output)}
    if "merge" in ran.step.verbs and ran.succeeded and "--auto" not in ran.step.words:
        current = [scene.notes["git:branch"]] if {"git:level", "git:branch"} <= scene.notes.keys() else []
        notes |= {f"merged:{name}": "" for name in (*ran.step.targets, *current)}
    return Lesson(dict(list(notes.items())[:50]))
