"""Programs that fetch, send and copy over the network."""

import re

from .._model._paths import DYNAMIC
from .._model._vocabulary import Effect
from ._databases import report_hazard
from ._getopt import Options
from ._hazards import Hazard, combined, shown
from ._hosts import host_of, is_loopback, is_remote
from ._losses import removal_loss
from ._overwrites import covering_hazard, overwrite_hazard
from ._secrets import leak_hazard
from ._service_calls import last_part, request_hazard
from ._shell_state import Stream
from ._simple_command import Invocation

_SENDS = """
    -d -F -T --data --data-raw --data-binary --data-urlencode --json --form --upload-file --post-data --post-file
    --body-data
"""
_VALUED = {
    "curl": f"""{_SENDS} -X -H -o -u -A -e -b -c -m -w -x -E -r --request --header --output --user --user-agent --url
        --max-time --connect-timeout --retry --retry-delay --write-out --proxy --cookie --cacert --cert --key --proto
        --resolve""",
    "wget": "-O -o -P -T -t -U --output-document --header --method --post-data --post-file --body-data",
}
_METHODS = ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")


def fetch(call: Invocation) -> None:
    options = Options(call.args, _VALUED.get(call.name, "-o -a"))
    urls, method = [*options.operands, *options.values("--url")], options.value("-X --request --method")
    bodies = options.values(_SENDS) if call.name == "curl" else options.values("--post-data --post-file --body-data")
    if call.name not in _VALUED:  # HTTPie: [METHOD] URL [field=value ...]
        method = urls.pop(0) if urls and urls[0].upper() in _METHODS else None
        urls, bodies = urls[:1], [item for item in urls[1:] if re.match(r"[\w-]+:?=(?!=)", item)]
    method = (method or ("POST" if bodies and not options.has("-G --get") else "GET")).upper()
    hosts = tuple(host_of(url) or "localhost" for url in urls)
    remote = not all(map(is_loopback, hosts))
    target = options.value("-O --output-document" if call.name == "wget" else "-o --output")
    if (
        target is None
        and urls
        and (options.has("-O --remote-name") or (call.name == "wget" and not options.has("--spider")))
    ):
        target = f"{options.value('-P') or '.'}/{urls[0].partition('?')[0].rpartition('/')[2] or 'index.html'}"
    saved = call.paths([target] if target and not target.startswith("/dev/") else [])
    for path in saved:
        call.shell.files[path] = Stream(download=remote)
    call.output = Stream(download=remote and not saved)
    sent = [
        *options.values("-T --upload-file --post-file"),
        *(body.partition("@")[2] for body in bodies if re.match(r"(\w+=)?@", body)),
    ]
    hazard = combined(overwrite_hazard(path, call.shell.scene) for path in saved)
    body = " ".join([*bodies, call.stdin.text or ""])
    piped = call.shell.steps[-1].read if "-" in sent and call.shell.steps else ()
    leak = leak_hazard((*call.paths(sent), *piped), "publish", "sends") if remote else None
    hazard = combined([hazard, leak, *(request_hazard(method, url, body) for url in urls)])
    verbs, targets = (("delete",), tuple(map(last_part, urls))) if method == "DELETE" else ((), ())
    effect: Effect = "external_write" if method not in _METHODS[:3] else "edit" if saved else "read"
    call.emit(effect, hosts=hosts, read=call.paths(sent), created=saved, hazard=hazard, verbs=verbs, targets=targets)


def transfer(call: Invocation) -> None:
    valued = "-e -f --exclude --include --filter --rsh --exclude-from" if call.name == "rsync" else "-P -i -o -F -J -b"
    options = Options(call.args, valued)
    *sources, target = options.operands or [""]
    hosts = tuple(host_of(word) for word in options.operands if is_remote(word) or call.name == "sftp")
    read = call.paths(source for source in sources if not is_remote(source))
    mirrors = any(flag == "--del" or flag.startswith("--delete") for flag in options.flags)
    if not sources or (call.name == "rsync" and options.has("-n --dry-run --list-only")):
        call.emit("unknown" if call.name == "sftp" else "read", hosts=hosts)
    elif is_remote(target):
        hazard = Hazard(f"deletes whatever else is in {shown(target)}", "delete", (target,)) if mirrors else None
        call.emit("external_write", hosts=hosts, read=read, hazard=hazard)
    else:
        folder = call.paths([target])
        loss = removal_loss(folder if mirrors else (), call.shell.scene, recursive=True, verb="mirrors over")
        contents = any(source.endswith("/") for source in sources) and not options.has("-u --update --ignore-existing")
        hazard = loss.hazard or (covering_hazard(folder, call.shell.scene, read) if contents else None)
        call.emit("edit", hosts=hosts, read=read, modified=folder, hazard=hazard, opaque=loss.opaque)
        if options.has("--remove-source-files") and folder:
            call.packed(read, folder[0])


def probe(call: Invocation) -> None:
    options = Options(call.args, "-w -p -e" if call.name.startswith("n") else "-c -W -w -i -t -p")
    hosts = tuple(host_of(word) for word in options.operands[:1] if not word.isdigit() and DYNAMIC not in word)
    connects = call.name in ("nc", "ncat", "netcat", "telnet") and not options.has("-z")
    if connects and options.has("-e -c --exec --sh-exec"):
        call.emit("destructive", hosts=hosts, hazard=Hazard("hands a shell to another machine"))
    elif connects and "6379" in options.operands and call.stdin.text:
        report_hazard(call, call.stdin.text, "")
    call.output = Stream(download=connects)
    call.emit("unknown" if connects else "read", hosts=hosts)
