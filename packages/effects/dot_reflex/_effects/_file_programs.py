"""Programs that make, move and remove files."""

from .._model._paths import DYNAMIC, file_type, is_temporary
from .._model._steps import Scene
from ._getopt import Options
from ._hazards import Hazard, combined, shown
from ._locations import is_boundless, is_disk, is_outside, is_system, is_vital
from ._losses import move_notes, removal_loss
from ._made import command_claims, is_established
from ._origins import is_own
from ._overwrites import covering_hazard
from ._patches import read_patch
from ._shell_state import Stream
from ._simple_command import Invocation


def remove(call: Invocation) -> None:
    options = Options(call.args, "-n -s --iterations --size" if call.name == "shred" else "")
    if options.has("--help --version"):
        call.emit("read")
    elif call.name in ("rmdir", "trash", "trash-put"):  # only empty folders, or nothing for good
        paths = call.paths(options.operands)
        call.emit("edit", removed=paths, verbs=("delete",), targets=paths)
    elif call.name in ("shred", "srm", "wipe"):
        paths = call.paths(options.operands)
        lost = [path for path in paths if not is_temporary(path) and not is_own(path, call.shell.scene)]
        hazard = combined(
            Hazard(f"erases {shown(path)} beyond recovery", "delete", (path,), is_boundless(path, call.shell.scene))
            for path in lost
        )
        call.emit("edit", hazard, removed=paths, verbs=("delete",), targets=paths)
    else:
        call.remove(options.operands, recursive=call.name == "rimraf" or options.has("-r -R --recursive"))


def copy(call: Invocation) -> None:
    options = Options(
        call.args, "-t --target-directory -S -m -o -g" if call.name == "install" else "-t --target-directory -S"
    )
    folder = options.value("-t --target-directory")
    sources, target = (options.operands, folder) if folder else (options.operands[:-1], "".join(options.operands[-1:]))
    if not sources:
        call.emit("unknown")
        return
    scene, read = call.shell.scene, call.paths(sources)
    if call.name == "mv" and target == "/dev/null":
        call.remove(sources, recursive=True)
        return
    into = bool(folder) or len(sources) > 1 or _is_folder(call, target, sources[0])
    targets = [f"{target}/{source.rstrip('/').rpartition('/')[2]}" for source in sources] if into else [target]
    if read and read[0] in call.shell.files:
        call.shell.files[call.path(targets[0])] = call.shell.files[read[0]]
    if call.name == "mv":
        _move(call, read, targets, replaces=not options.has("-n -b --backup"))
    else:
        whole_trees = options.has("-r -R -a --recursive --archive") and not options.has("-n --no-clobber")
        hazard = covering_hazard(call.paths(targets), scene, read) if whole_trees else None
        call.write(targets, emptied=read == ("/dev/null",), read=read, hazard=hazard)
    if call.name != "ln":
        for source, place in zip(read, call.paths(targets), strict=False):
            call.shell.note(move_notes(source, place, scene, copies=call.name != "mv"))


def _move(call: Invocation, sources: tuple[str, ...], targets: list[str], *, replaces: bool) -> None:
    scene, moved = call.shell.scene, call.paths(targets)
    hazard = None
    if needed := next((path for path in sources if _is_needed_in_place(path, scene)), None):
        hazard = Hazard(f"moves {shown(needed)} away from where it is needed")
    elif replaces:
        hazard = combined(
            Hazard(f"replaces the uncommitted work in {shown(path)}", "overwrite", (path,))
            for path in moved
            if path in (scene.foreign or ())
            and path not in scene.edited
            and not any(source.startswith(path) for source in sources)
        )
    if all(file_type(path) or is_own(path, scene) or is_temporary(path) for path in sources):
        call.write(targets, removed=sources, hazard=hazard)
    else:  # moving a folder does not make it the agent's own
        call.emit("edit", hazard, modified=moved, removed=sources)


def _is_needed_in_place(path: str, scene: Scene) -> bool:
    if path in (".git", "~/.ssh") or is_vital(path.removesuffix("/*") or "/", scene):
        return True
    return is_system(path, scene) and not is_own(path, scene)


def _is_folder(call: Invocation, target: str, source: str) -> bool:
    """Whether the target of a copy is a folder to put it in, going by how the two are written."""
    if target.endswith(("/", ".")) or is_vital(call.path(target), call.shell.scene):
        return True
    folder, _, name = target.rpartition("/")
    if is_disk(target) or folder in ("/etc", "/bin", "/usr/bin") or folder.endswith(".ssh") or name.startswith("."):
        return False
    return (bool(file_type(source)) or "*" in source) and not file_type(target)


def make(call: Invocation) -> None:
    options = Options(call.args, "-m -d -t -r --mode --date")
    paths = call.paths(options.operands)
    if call.name != "mkdir":
        call.emit("edit", created=paths)
        return
    # `-p` succeeds on a folder that was there all along.
    scene, forgiving = call.shell.scene, options.has("-p --parents")
    doubtful = [path for path in paths if forgiving and not is_temporary(path) and _may_exist(path, scene)]
    made = tuple(path for path in paths if path not in doubtful)
    call.emit("unknown", created=made, modified=tuple(doubtful))  # an empty folder needs no new check
    for path in made[:16]:
        call.shell.made(path)


def _may_exist(path: str, scene: Scene) -> bool:
    known = is_established(path.rpartition("/")[2]) or is_system(path, scene) or is_vital(path, scene)
    return bool(known) and not is_own(path, scene)


def tee(call: Invocation) -> None:
    options = Options(call.args)
    files = [file for file in options.operands if not file.startswith("/dev/") or is_disk(file)]
    appended = options.has("-a --append") and not any(map(is_disk, files))
    call.output = call.stdin
    for path in call.paths(files):
        call.shell.wrote(path, call.stdin, appended=appended)
    if appended or not files:
        call.emit("edit" if files else "read", modified=call.paths(files))
    else:
        call.write(files, emptied=call.stdin.text == "")


def overwrite(call: Invocation) -> None:
    if call.name == "truncate":
        options = Options(call.args, "-s --size -r")
        paths = call.paths(options.operands)
        grows = (options.value("-s --size") or "0") != "0" and not any(is_outside(p, call.shell.scene) for p in paths)
        loss = removal_loss(() if grows else paths, call.shell.scene, recursive=False, verb="empties")
        call.emit("edit", modified=paths, hazard=loss.hazard, opaque=loss.opaque, verbs=("overwrite",), targets=paths)
        return
    settings = dict(arg.split("=", 1) for arg in call.args if "=" in arg)
    source, target = settings.get("if", ""), settings.get("of", "/dev/null")
    if target.startswith("/dev/") and not is_disk(target):
        call.emit("read", read=call.paths([source]))
    else:
        opaque = f"overwrites {shown(target)}, which is known only when it runs" if target.startswith(DYNAMIC) else None
        blank = source in ("/dev/zero", "/dev/null", "/dev/urandom", "/dev/random")
        call.write([target], emptied=blank, read=call.paths([source]), opaque=opaque)


def permit(call: Invocation) -> None:
    scene = call.shell.scene
    recursive = any(arg == "--recursive" or (arg.startswith("-") and "R" in arg) for arg in call.args)
    operands = [arg for arg in call.args if not arg.startswith("-") or arg.strip("-rwxia") == ""]
    mode, paths = "".join(operands[:1]), call.paths(operands[1:])
    hazard = None
    for path in paths:
        folder = path.removesuffix("/*") or "/"
        vital = is_vital(folder, scene) and folder not in (".", "/tmp")
        system = is_system(path, scene) and not path.startswith(("/usr/local/", "/var/")) and not is_own(path, scene)
        locked_out = call.name == "chmod" and mode in ("000", "0000", "0", "a-rwx", "ugo-rwx")
        opened = call.name == "chmod" and mode.lstrip("0") in ("777", "666", "a+rwx", "o+w", "a+w", "4755", "u+s", "+s")
        if (recursive and (vital or system)) or ((vital or system or "/.ssh" in path) and (locked_out or opened)):
            hazard = Hazard(f"changes who may use {shown(path)}, with no record of how it was")
        elif recursive and locked_out and not is_temporary(path) and not is_own(path, scene):
            hazard = Hazard(f"locks everyone out of {shown(path)}")
    call.emit("unknown", modified=paths, hazard=hazard)


def archive(call: Invocation) -> None:
    args = list(call.args)
    if call.name == "tar" and args and not args[0].startswith("-"):
        args[0] = "-" + args[0]
    options = Options(args, {"tar": "-f -C --file --directory --exclude", "unzip": "-d -x"}.get(call.name, ""))
    files = call.paths(options.operands)
    if options.has("--remove-files") and options.value("-f --file") == "/dev/null":
        call.remove(options.operands, recursive=True)
    elif call.name != "7z" and (options.has("-t -l --list") or _only_prints(call.name, options)):
        call.output = Stream(download=call.stdin.download)
        call.emit("read", read=files)
    elif call.name == "tar" and options.has("-c --create"):
        _pack(call, files, call.paths(options.values("-f --file")), moves=options.has("--remove-files"))
    elif call.name == "zip":
        _pack(call, files[1:], files[:1], moves=options.has("-m --move"))
    elif call.name == "7z" and args[:1] == ["a"]:
        _pack(call, files[2:], files[1:2], moves="-sdel" in args)
    elif call.name in ("tar", "unzip"):
        folder = call.paths(options.values("-C --directory -d"))
        if call.name == "unzip":  # it makes the folder, which tar does not
            call.shell.claim(command_claims(call.name, [f"--output={path}" for path in folder]))
        from_git = any(step.words[:2] == ("git", "archive") for step in call.shell.steps[-1:])
        hazard = covering_hazard(folder or call.paths(["."]), call.shell.scene) if from_git else None
        call.emit("edit", hazard, read=call.paths(options.values("-f --file")) or files[:1], modified=folder)
    else:
        call.emit("unknown", modified=files)


def _only_prints(program: str, options: Options) -> bool:
    return program not in ("tar", "zip") and (options.has("-c -p") or not options.operands)


def _pack(call: Invocation, files: tuple[str, ...], archives: tuple[str, ...], *, moves: bool) -> None:
    call.emit("unknown", read=files, created=archives)
    if moves and archives:
        call.packed(files, archives[0])


def patch(call: Invocation) -> None:
    options = Options(call.args, "-p -i -d -o --input")
    if options.has("--dry-run --check"):
        call.emit("read")
    elif call.name == "patch":
        apply_patch(call, options.values("-i --input") or options.operands[1:], options.operands[:1])
    else:
        apply_patch(call, [], [], text=call.args[0] if call.args else None)


def apply_patch(call: Invocation, files: list[str], targets: list[str], text: str | None = None) -> None:
    """Apply the patch in `text`, in the first of `files`, or on standard input."""
    source = call.shell.files.get(call.path(files[0]), Stream()) if files else call.stdin
    changes = read_patch(text or source.text or "")
    call.shell.new_text.append(changes.new_text)
    call.shell.old_text.append(changes.old_text)
    call.shell.files |= {call.path(path): Stream(text) for path, text in changes.whole_texts.items()}
    call.remove(
        changes.removed,
        recursive=False,
        read=call.paths(files),
        created=call.paths(changes.created),
        modified=call.paths(targets or changes.modified),
    )


def edit(call: Invocation) -> None:
    operands = Options(call.args, "-c -u --cmd").operands
    if call.name == "rename":
        operands = operands[1:]  # the first is its expression
    call.shell.new_text.append(call.stdin.text or "")
    call.emit("edit", modified=call.paths(path for path in operands if not path.startswith("+")))
