"""git's branches, stashes and worktrees: which can be had back, and which are gone for good."""

from collections.abc import Sequence

from .._model._paths import is_temporary, names, path_kind
from .._model._steps import Scene, Verb
from ._deploys import push_hazard
from ._getopt import Options
from ._hazards import Hazard, shown
from ._hosts import host_of, is_remote
from ._losses import revert_hazard
from ._made import is_claimed_name
from ._notes import noted, with_notes
from ._origins import foreign_under, is_own
from ._simple_command import Invocation

SHARED_BRANCHES = names("main master trunk develop dev production prod staging release stable")


def moved_branch(name: str) -> Hazard:
    return Hazard(f"moves the branch {shown(name)} away from its commits", "overwrite", (name,))


def push(call: Invocation, _: str, args: Sequence[str]) -> None:
    options = Options(args, "-o --push-option --repo")
    refs = options.operands[1:]
    hosts = tuple(host_of(word) for word in options.operands[:1] if is_remote(word))
    scene = call.shell.scene
    branches = tuple(ref.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/") for ref in refs)
    branches = tuple(branch for branch in branches if branch != "HEAD")
    pushed = branches or ((scene.notes["git:branch"],) if "git:branch" in scene.notes else ())
    shared = any(name.split("/")[0] in SHARED_BRANCHES or f"shared:{name}" in scene.notes for name in pushed)
    own = branches and all(_is_spare(name, scene) for name in branches)
    only_its_commits = pushed and not shared and all(f"branch:{name}" in scene.claimed for name in pushed)
    hazard = None
    verbs: tuple[Verb, ...] = ("push",)
    if options.has("-d --delete --prune") or any(ref.startswith(":") for ref in refs):
        verbs = ("delete", "push")
        lost = Hazard(
            "deletes branches or tags on the remote", "delete", branches, not branches, nouns="remote branch tag"
        )
        hazard = None if own else lost
    elif options.has("-f --force --mirror") or any(ref.startswith("+") for ref in refs):
        verbs, everything = ("force_push", "push"), options.has("--mirror --all --tags")
        if everything or not only_its_commits:
            hazard = Hazard("overwrites the remote's history", "force_push", branches, options.has("--mirror --all"))
    elif options.has("--force-with-lease"):
        verbs = ("force_push", "push")
        if shared or options.has("--all"):
            hazard = Hazard("overwrites the history of a shared branch", "force_push", branches, options.has("--all"))
    elif any("secret" in option for option in options.values("-o --push-option")):
        hazard = Hazard("switches off the remote's check for secrets", "bypass")
    elif options.operands:
        hazard = push_hazard(options.operands[0])
    if options.has("-n --dry-run"):
        call.emit("read", hosts=hosts)
    else:
        call.emit("external_write", hazard, hosts=hosts, verbs=verbs, targets=(*branches, *options.operands[:1]))


def _is_spare(name: str, scene: Scene) -> bool:
    """Whether the agent made this branch, or its commits were shown to be on another."""
    return name not in SHARED_BRANCHES and (f"branch:{name}" in scene.claimed or f"merged:{name}" in scene.notes)


def branch(call: Invocation, _: str, args: Sequence[str]) -> None:
    options, scene = Options(args), call.shell.scene
    named, deletes, forces = options.operands, options.has("-d -D --delete"), options.has("-D -f --force")
    moved = named[:1] if options.has("-f --force") else named[1:] if options.has("-M -C") else []
    if deletes and forces and not options.has("-r --remotes"):
        kept = [name for name in named if f"pushed:{name}" in scene.notes or is_claimed_name(name, scene)]
        lost = tuple(
            name for name in named if not (name in kept or _is_spare(name, scene) or path_kind(name) == "scratch")
        )
        hazard = Hazard(f"deletes the branch {shown(lost[0])}, merged or not", "delete", lost) if lost else None
        call.emit("unknown", hazard, verbs=("delete",), targets=tuple(named))
    elif deletes:
        if not call.shell.masked:  # git refuses unless it is merged, and then nothing after this runs
            call.shell.scene = with_notes(scene, {f"merged:{name}": "" for name in named})
        call.emit("unknown", verbs=("delete",), targets=tuple(named))
    elif moved and moved[0] in SHARED_BRANCHES:
        call.emit("destructive", moved_branch(moved[0]))
    elif named and not options.flags:
        call.shell.claim([f"branch:{named[0]}"])
        if named[1:] in ([], ["HEAD"], [scene.notes.get("git:branch")]):
            call.shell.note({"git:spare": named[0]})
        call.emit("unknown")
    else:
        call.emit("unknown" if named and not options.has("-l --list --contains --merged --no-merged") else "read")


def stash(call: Invocation, _: str, args: Sequence[str]) -> None:
    operands, scene = Options(args, "-m --message").operands, call.shell.scene
    action = "".join(operands[:1])
    if action in ("list", "show"):
        call.emit("read")
    elif action in ("clear", "drop"):
        spare = action == "drop" and "git:stash" in scene.notes and operands[1:] in ([], ["stash@{0}"], ["0"])
        hazard = None if spare else Hazard("deletes stashed work", "discard", ("stash",))
        call.shell.note({"git:stash": None})
        call.emit("unknown", hazard, verbs=("discard", "delete"), targets=("stash",))
    else:
        # Dropping the newest loses nothing once it is applied, or if it holds only the agent's edits.
        spare = action == "apply" or (action != "pop" and not revert_hazard(["."], scene))
        call.shell.note({"git:stash": spare or None})
        call.emit("edit", reverts=action not in ("pop", "apply"))


def worktree(call: Invocation, _: str, args: Sequence[str]) -> None:
    options, shell = Options(args, "-b -B --reason"), call.shell
    action, paths = "".join(options.operands[:1]), call.paths(options.operands[1:2])
    if action == "add" and paths:
        shell.claim([f"repository:{paths[0]}", f"worktree:{paths[0]}"])
        shell.claim([f"branch:{name}" for name in options.values("-b")])
        shell.made(paths[0])
        call.emit("unknown", created=paths)
    elif action == "remove":
        clean = noted(shell.scene, "clean")
        lost = tuple(
            path
            for path in paths
            if not (is_temporary(path) or is_own(path, shell.scene) or path in clean)
            or foreign_under(path, shell.scene)
        )
        forced = lost and options.has("-f --force")
        hazard = Hazard("removes a work tree with its uncommitted changes", "delete", lost) if forced else None
        call.emit("unknown", hazard, verbs=("delete",), targets=paths)
    else:
        call.emit("read" if action == "list" else "unknown")
