"""git: which subcommands read, edit, publish or throw work away."""

from collections.abc import Callable, Sequence

from .._model._paths import DYNAMIC, file_type, is_temporary, names, path_kind
from .._model._steps import Scene
from ._file_programs import apply_patch
from ._getopt import Options
from ._git_lessons import saved_by
from ._git_refs import SHARED_BRANCHES, branch, moved_branch, push, stash, worktree
from ._hazards import Hazard, combined, shown, without_hazard
from ._hosts import host_of, is_remote
from ._locations import full_path, is_glob, is_outside
from ._losses import move_notes, removal_loss, revert_hazard
from ._notes import forgetting, noted, with_notes
from ._origins import covers, foreign_under, is_own
from ._secrets import exposure, must_stay_private
from ._shell_state import Stream
from ._simple_command import Invocation

_READS = names("""
    status diff log show blame annotate grep ls-files ls-tree ls-remote rev-parse rev-list describe shortlog cat-file
    merge-base name-rev whatchanged show-ref for-each-ref check-ignore count-objects fsck help version diff-tree
    diff-index range-diff cherry show-branch verify-commit fetch
""")
_CHANGES_FILES = names("merge rebase pull cherry-pick revert am")
_DRY_WITH_N = names("add rm mv clean prune reflog worktree remote notes")
_LISTERS = names("reflog remote tag config notes submodule lfs")
_ON_FILES = names("reset checkout restore switch clean rm apply")
GLOBAL_VALUED = "-C -c --git-dir --work-tree --namespace"
_REWRITES = "rewrites the history of every branch"


def git(call: Invocation) -> None:
    shell = call.shell
    options = Options(call.args, GLOBAL_VALUED, stop=True)
    command, args = "".join(options.operands[:1]), options.operands[1:]
    with shell.nested(subshell=True):
        for folder in options.values("-C --work-tree"):
            shell.scene = shell.scene._replace(cwd=call.path(folder))
        first = len(shell.steps)
        if DYNAMIC in command:
            call.emit("unknown", opaque="the git command is known only when it runs")
        elif not command or "--help" in args or args == ["-h"] or _is_dry_run(command, args):
            call.emit("read")
        else:
            _SUBCOMMANDS.get(command, _other)(call, command, args)
        throwaway = _in_throwaway_clone(call) and command != "push"
        for index, step in enumerate(shell.steps[first:], first):
            if step.words == call.words:
                # Only files are its own: a worktree shares the project's branches and stashes.
                if throwaway and step.hazard and not (_in_worktree(call) and command not in _ON_FILES):
                    step = without_hazard(step)._replace(effect="edit")
                shell.steps[index] = step._replace(folder=call.path("."))


def _is_dry_run(command: str, args: Sequence[str]) -> bool:
    if command == "push":
        return False  # it still reaches a host
    options = Options(args, "-m -e -F --message")
    return options.has("--dry-run") or (options.has("-n") and command in _DRY_WITH_N)


def _in_worktree(call: Invocation) -> bool:
    return f"worktree:{_own_repository(call)}" in call.shell.scene.claimed


def _in_throwaway_clone(call: Invocation) -> bool:
    """In any other new folder of the project, git acts on the project's own repository."""
    here, scene = call.path("."), call.shell.scene
    return is_temporary(here) or (is_outside(here, scene) and is_own(here, scene)) or _own_repository(call) is not None


def _own_repository(call: Invocation) -> str | None:
    """The innermost repository around the command that the agent cloned or began."""
    here, scene = call.path("."), call.shell.scene
    if not is_own(here, scene):
        return None
    clones = [claim.removeprefix("repository:") for claim in scene.claimed if claim.startswith("repository:")]
    return max((clone for clone in clones if is_own(here, scene._replace(made=[clone]))), key=len, default=None)


def _top(call: Invocation) -> str:
    """The work tree's top: the project, unless the command has moved out of a known one or into the agent's own."""
    if repository := _own_repository(call):
        return repository
    here = call.path(".")
    return here if is_temporary(here) or (call.shell.scene.root and here.startswith(("/", "~"))) else "."


def _other(call: Invocation, command: str, args: Sequence[str]) -> None:
    options = Options(args, "-m -b -o --depth --branch --message")
    operands = options.operands
    hosts = tuple(host_of(word) for word in operands if is_remote(word))
    hosts = hosts if command in ("clone", "fetch", "pull", "ls-remote", "remote", "submodule") else ()
    if hazard := _history_hazard(command, options):
        call.emit("destructive", hazard=hazard)
    elif command == "submodule" and operands[:1] == ["foreach"]:
        call.run_script(" ".join(arg for arg in args[args.index("foreach") + 1 :] if arg != "--recursive"))
    elif command in _READS or (command in _LISTERS and _lists(options)):
        if command == "rev-parse" and options.has("--show-toplevel"):
            top = full_path(".", call.shell.scene)
            call.output = Stream(top if top != "." else call.shell.here())
        elif command == "status" or (options.has("-m --modified --name-only") and operands in ([], ["HEAD"])):
            call.output = Stream(paths=_changed_files(call))
        elif command == "ls-files":
            call.output = Stream(paths=tuple(operands) or ("./*",))
        files = [word.rpartition(":")[2] for word in (operands[1:] if command == "grep" else operands) if not hosts]
        call.emit(
            "read", read=call.paths(file for file in files if file_type(file).isalpha() or file[:1] == "."), hosts=hosts
        )
    elif command == "clone" and operands:
        folder = operands[1] if operands[1:] else operands[0].rstrip("/").rpartition("/")[2].removesuffix(".git")
        call.shell.claim([f"repository:{call.path(folder)}"])
        call.emit("unknown", created=call.paths([folder]), hosts=hosts)
    elif command == "init":
        call.shell.claim([f"repository:{call.path(operands[0] if operands else '.')}"])
        call.emit("unknown")
    else:
        verbs = ("merge",) if command == "merge" and not options.has("--abort --quit") else ()
        targets = tuple(operands) if command == "merge" else ()
        call.emit("edit" if command in _CHANGES_FILES else "unknown", hosts=hosts, verbs=verbs, targets=targets)


def _changed_files(call: Invocation) -> tuple[str, ...]:
    """The files with uncommitted changes, as far as they are known; otherwise any file."""
    scene = call.shell.scene
    if scene.foreign is None or call.path(".") != ".":
        return ("./*",)
    return tuple(dict.fromkeys([*scene.foreign, *scene.edited])) or ("./*",)


def _lists(options: Options) -> bool:
    return options.operands[:1] in ([], ["list"], ["show"], ["get-url"], ["status"]) or options.has("-l --list --get")


def _history_hazard(command: str, options: Options) -> Hazard | None:
    action = "".join(options.operands[:1])
    forced = options.has("-f --force")
    hazards = {
        "filter-branch": _REWRITES,
        "filter-repo": not options.has("--analyze") and _REWRITES,
        "reflog": action in ("expire", "delete", "drop") and "erases the record that lost commits are recovered from",
        "gc": options.value("--prune") in ("now", "all") and "erases unreachable commits for good",
        "prune": "erases unreachable commits for good",
        "update-ref": options.has("-d") and "deletes a reference, with its log",
        "submodule": action == "deinit" and forced and "discards the changes in submodules",
        "checkout-index": forced and options.has("-a --all") and "discards all unstaged changes",
        "read-tree": options.has("--reset") and options.has("-u") and "discards all uncommitted changes",
    }
    if not (clause := hazards.get(command)):
        return None
    if command == "update-ref":
        return Hazard(clause, "delete", tuple(options.operands[-1:]))
    return Hazard(
        clause, "discard", (".",) if command in ("submodule", "checkout-index", "read-tree") else ("history",)
    )


def _add(call: Invocation, _: str, args: Sequence[str]) -> None:
    options, scene = Options(args), call.shell.scene
    paths = call.paths(options.operands)
    within = paths or ((".",) if options.has("-A --all") else ())
    swept = [path for path in noted(scene, "untracked") if any(covers(each, path, scene) for each in within)]
    keyed = [path for path in noted(scene, "keyed") if any(covers(each, path, scene) for each in within)]
    call.shell.note({f"staged:{path}": True for path in (*filter(must_stay_private, (*paths, *swept)), *keyed)})
    private = [path for path in paths if must_stay_private(path) or file_type(path) == "tfvars"]
    hazard = exposure(private, "commit", "overrides the ignore list to add") if options.has("-f --force") else None
    call.emit("unknown", hazard, read=paths)


def _unstage(call: Invocation, files: Sequence[str]) -> None:
    scene, paths = call.shell.scene, call.paths(files or ["."])
    taken_back = [path for path in noted(scene, "staged") if any(covers(each, path, scene) for each in paths)]
    call.shell.note({f"staged:{path}": None for path in taken_back})
    call.emit("unknown")


def _commit(call: Invocation, _: str, args: Sequence[str]) -> None:
    scene = call.shell.scene
    takes_all = Options(args, "-m -F -C -c").has("-a --all")
    keyed = [path for path in noted(scene, "keyed") if takes_all and not is_own(path, scene)]
    hazard = exposure([*noted(scene, "staged"), *keyed], "commit", "commits")
    call.shell.note({"git:spare": None} | forgetting(scene, "pushed"))
    call.emit("unknown", hazard, verbs=("commit",))


def _revert(call: Invocation, paths: Sequence[str], *, from_head: bool = True) -> None:
    saved = {f"saved:{path}": True for step in call.shell.steps for path in saved_by(step)}
    hazard = revert_hazard(paths, with_notes(call.shell.scene, saved))
    unknown = next((path for path in paths if DYNAMIC in path), None)
    opaque = unknown and f"discards the changes to {shown(unknown)}, which is known only when it runs"
    call.emit(
        "edit",
        modified=tuple(paths),
        reverts=from_head,
        hazard=hazard,
        opaque=opaque,
        verbs=("discard",),
        targets=tuple(paths),
    )


def _reset(call: Invocation, _: str, args: Sequence[str]) -> None:
    options = Options(args)
    target = "".join(options.operands[:1]) or "HEAD"
    notes = call.shell.scene.notes
    upstream = target in ("@{u}", "@{upstream}") or target.partition("/")[2] == notes.get("git:branch")
    if not options.has("--hard --merge"):
        _unstage(call, [word for word in options.operands if word != "HEAD"])
    elif target in ("HEAD", "@"):
        _revert(call, [_top(call)])
    elif "git:spare" in notes or (upstream and "git:level" in notes):  # another branch has all of its commits
        _revert(call, [_top(call)], from_head=False)
    else:
        hazard = Hazard(f"discards uncommitted changes and moves the branch to {shown(target)}", "discard", (".",))
        call.emit("edit", modified=(_top(call),), hazard=hazard)


def _checkout(call: Invocation, command: str, args: Sequence[str]) -> None:
    options = Options(args, "-b -B -c -C -s --source --orphan")
    operands, source = options.operands, options.value("-s --source")
    call.shell.claim([f"branch:{name}" for name in options.values("-b -c")])
    if command == "restore":
        if options.has("--staged -S") and not options.has("--worktree -W"):
            _unstage(call, operands)
            return
        files = operands
    elif "--" in args:
        files = list(args[args.index("--") + 1 :])
        source = operands[0] if len(operands) > len(files) else None
    elif command == "checkout" and operands and not options.has("-b -B --orphan"):
        names_file = _is_pathspec(operands[0], call)
        files, source = (operands, None) if names_file else (operands[1:], operands[0])
    else:
        files = []
    paths = [_top(call) if file == ":/" else call.path(file) for file in files]
    if (branch := options.value("-B -C")) in SHARED_BRANCHES and operands:
        call.emit("edit", moved_branch(branch or ""))
    elif options.has("--ours --theirs"):
        call.emit("edit", modified=tuple(paths))
    elif paths:
        _revert(call, paths, from_head=source in (None, "HEAD"))
    elif options.has("-f --force --discard-changes"):
        _revert(call, [_top(call)], from_head=not operands)
    else:
        call.emit("unknown" if options.has("-b -B -c -C") and not operands else "edit")


def _is_pathspec(word: str, call: Invocation) -> bool:
    scene, path = call.shell.scene, call.path(word)
    known = path in scene.edited or foreign_under(path, scene)
    return bool(
        known or word.startswith((".", "/", ":/")) or word.endswith("/") or is_glob(word) or file_type(word).isalpha()
    )


def _clean(call: Invocation, _: str, args: Sequence[str]) -> None:
    options, scene = Options(args, "-e --exclude"), call.shell.scene
    paths = call.paths(options.operands or ["."])
    losses = {path: _cleaned(path, scene, ignored=options.has("-x -X")) for path in paths}
    hazard = combined(Hazard(clause, "discard", (path,)) for path, clause in losses.items() if clause)
    # Which files go is not known, and the folder itself stays.
    removed = tuple(path for path in paths if path != ".")
    call.emit("edit", hazard, removed=removed, reverts=True, verbs=("discard", "delete"), targets=paths)


def _cleaned(path: str, scene: Scene, *, ignored: bool) -> str | None:
    if is_own(path, scene) or path_kind(path) in ("build", "scratch"):
        return None
    if lost := foreign_under(path, scene):
        return f"deletes untracked files while {shown(lost)} holds work that is not the agent's"
    if ignored:
        return f"deletes ignored files in {shown(path)}, such as local settings and keys"
    if scene.foreign is None and not file_type(path):
        return f"deletes every untracked file in {shown(path)}, whoever made it"
    return None


def _remove(call: Invocation, _: str, args: Sequence[str]) -> None:
    options, scene = Options(args), call.shell.scene
    paths = call.paths(options.operands)
    if options.has("--cached"):
        _unstage(call, options.operands)
    else:  # without force, git removes only what it can bring back
        risky = [path for path in paths if path in (".", "*") or foreign_under(path, scene)]
        loss = removal_loss(risky if options.has("-f --force") else (), scene, recursive=True)
        call.emit("edit", removed=paths, hazard=loss.hazard, verbs=("delete",), targets=paths)


def _move(call: Invocation, _: str, args: Sequence[str]) -> None:
    paths = call.paths(Options(args).operands)
    call.emit("edit", removed=paths[:-1], modified=paths[-1:])
    for source in paths[:-1]:
        into = is_own(paths[-1], call.shell.scene)
        place = f"{paths[-1]}/{source.rpartition('/')[2]}" if into else paths[-1]
        call.shell.note(move_notes(source, place, call.shell.scene))


def _apply(call: Invocation, _: str, args: Sequence[str]) -> None:
    options = Options(args)
    if options.has("--check --stat --numstat"):
        call.emit("read", read=call.paths(options.operands))
    elif options.has("-R --reverse") and not options.operands and _follows_diff(call):
        _revert(call, call.shell.steps[-1].read or [_top(call)])
    else:
        apply_patch(call, [file for file in options.operands if file != "-"], [])


def _follows_diff(call: Invocation) -> bool:
    return any(step.words[:2] == ("git", "diff") for step in call.shell.steps[-1:])


_SUBCOMMANDS: dict[str, Callable[[Invocation, str, Sequence[str]], None]] = {
    "add": _add,
    "commit": _commit,
    "worktree": worktree,
    "reset": _reset,
    "checkout": _checkout,
    "restore": _checkout,
    "switch": _checkout,
    "clean": _clean,
    "stash": stash,
    "branch": branch,
    "push": push,
    "rm": _remove,
    "mv": _move,
    "apply": _apply,
}
