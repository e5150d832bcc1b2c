"""Programs that print files or filter a pipe. A few of them also edit in place."""

import re

from ._getopt import Options
from ._losses import removal_loss
from ._shell_state import Stream
from ._simple_command import Invocation

_VALUED = {
    "head": "-n -c",
    "tail": "-n -c --pid",
    "cut": "-d -f -c -b",
    "sort": "-k -t -o -S --output",
    "nl": "-b -w -s -v -n",
    "tree": "-L -I -P",
    "stat": "-c --format",
    "du": "-d --max-depth --exclude",
    "diff": "-U -x -I",
    "od": "-t -A -N -j",
    "xxd": "-l -s -c",
    "paste": "-d",
    "column": "-s",
    "base64": "-w",
    "iconv": "-f -t -o",
}
_SEARCH_VALUED = "-e -f -A -B -C -m -g -t -T --include --exclude --exclude-dir --glob --type --regexp --max-count"


def read(call: Invocation) -> None:
    options = Options(call.args, _VALUED.get(call.name, ""))
    paths = () if call.name == "tr" else call.paths(options.operands)
    source = call.shell.files.get(paths[0], Stream()) if len(paths) == 1 else Stream() if paths else call.stdin
    if call.name == "cat":
        call.output = Stream("") if paths == ("/dev/null",) else source
    elif call.name == "ls":
        listed = [path if "*" in path else path + "/*" for path in options.operands or ["."]]
        call.output = Stream(paths=tuple(options.operands if options.has("-d") else listed))
    elif call.name == "base64" and source.text and options.has("-d -D --decode"):
        call.output = Stream(_decoded(source.text))
    else:
        call.output = source._replace(text=None)
    if call.name in ("sort", "iconv") and (target := options.value("-o --output")):
        call.write([target], read=paths)
    else:
        call.emit("wait" if call.name == "tail" and options.has("-f -F --follow --pid") else "read", read=paths)


def search(call: Invocation) -> None:
    options = Options(call.args, "--arg --argjson" if call.name == "jq" else _SEARCH_VALUED)
    files = options.operands if call.name != "jq" and options.has("-e -f --regexp") else options.operands[1:]
    if options.has("-l -L --files-with-matches"):
        deep = options.has("-r -R") or call.name in ("rg", "ag")
        call.output = Stream(paths=tuple(path + "/**/*" if deep else path for path in files or ["."]))
    elif not files and call.name != "jq":
        call.output = Stream(download=call.stdin.download, paths=_narrowed(call.stdin.paths, options))
    call.emit("read", read=call.paths(files))


def stream_edit(call: Invocation) -> None:
    is_sed = call.name.endswith("sed")
    # `-i.bak` and BSD's `-i ''` carry a suffix, which is neither more flags nor the script.
    args = [re.sub(r"^(-[nrEsz]*i).+", r"\1", arg) if is_sed else arg for arg in call.args if arg]
    options = Options(args, "-e -f --expression --file" if is_sed else "" if call.name == "yq" else "-F -v -f -i")
    scripts = options.values("-e --expression")
    given = scripts or options.has("-f --file")
    operands = (
        options.operands[1:] if call.name == "yq" and options.operands[:1] in (["e"], ["eval"]) else options.operands
    )
    files = call.paths(operands if given else operands[1:])
    scripts = scripts or ([] if given else operands[:1])
    call.output = call.stdin._replace(text=None, paths=()) if not files else Stream()
    if options.has("-i --in-place --inplace"):
        for script in scripts:
            note_change(call, script)
        blanks = is_sed and any(script in ("d", "1,$d", "/.*/d", "s/.*//", "s/.*//g") for script in scripts)
        loss = removal_loss(files if blanks else (), call.shell.scene, recursive=False, verb="empties")
        call.emit("edit", modified=files, hazard=loss.hazard)
        return
    call.emit("read", read=files)
    if call.name.endswith("awk"):
        for command in re.findall(r'\bsystem ?\( ?"([^"]++)" ?(\S)', " ".join(scripts)):
            call.run_script(command[0] + ("" if command[1] == ")" else "$_"))


def _narrowed(paths: tuple[str, ...], options: Options) -> tuple[str, ...]:
    """A list of files after grep: the pattern says which kind are left."""
    if not paths or options.has("-v") or not options.operands:
        return paths
    kinds = [re.sub(r"[\\^$()]", "", choice) for choice in options.operands[0].split("|")]
    return tuple(f"{paths[0].rstrip('*/')}/**/{'*' if kind.startswith('.') else ''}{kind}" for kind in kinds)


def note_change(call: Invocation, script: str) -> None:
    """The two sides of `s/old/new/`; for any other sed command, the script holds whatever is inserted."""
    found = re.search(r"(?:^|[\d/$;{ ])s([/|#@,:!])", script[:200])
    sides = re.split(rf"(?<!\\){re.escape(found[1])}", script[found.end() :], maxsplit=2) if found else []
    if len(sides) == 3:
        call.shell.old_text.append(sides[0])
        call.shell.new_text.append(sides[1].replace("\\n", "\n"))
    elif script.rstrip("}; ").endswith(("/d", "+1d")) or re.fullmatch(r"[\d,$+]+d", script):
        call.shell.old_text.append(script)
    else:
        call.shell.new_text.append(script.replace("\\n", "\n"))


def _decoded(text: str) -> str | None:
    import binascii

    try:
        return binascii.a2b_base64(text).decode().replace("\0", "")
    except ValueError:
        return None
