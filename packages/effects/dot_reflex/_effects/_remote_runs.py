"""Commands that run somewhere else: over ssh, or in a container."""

from ._elsewhere import elsewhere
from ._getopt import Options
from ._hazard_table import SERVICES
from ._hosts import host_of
from ._operations import operate
from ._programs import is_known
from ._simple_command import Invocation

_SSH_VALUED = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -R -S -W -w"
_CONTAINER_VALUED = """
    -e -u -w -v -p -n -c -H -m -l --env --env-file --user --workdir --volume --mount --name --network --net --publish
    --entrypoint --platform --namespace --container --context --host --memory --cpus --gpus --label --kubeconfig --file
    --project-name --profile --index --add-host --restart --image
"""


def ssh(call: Invocation) -> None:
    host, *words = Options(call.args, _SSH_VALUED, stop=True).operands or [""]
    words = Options(words, _SSH_VALUED, stop=True).operands
    if not words and call.stdin.text is None and not call.stdin.download:
        call.emit("unknown", hosts=(host_of(host),) if host else ())
    elif words:
        elsewhere(call, "~", lambda: call.run_script(" ".join(words)), hosts=(host_of(host),))
    else:
        elsewhere(call, "~", lambda: call.run_input(call.stdin), hosts=(host_of(host),))


def container(call: Invocation) -> None:
    args = Options(call.args, _CONTAINER_VALUED + " -f", stop=True).operands
    if args[:1] in (["compose"], ["container"]):
        args = Options(args[1:], _CONTAINER_VALUED + " -f", stop=True).operands
    options = Options(args[1:], _CONTAINER_VALUED, stop=True)
    words = args[args.index("--") + 1 :] if "--" in args and call.name in ("kubectl", "oc") else options.operands[1:]
    mounted = options.has("-v --volume --mount --volumes-from --privileged") or "compose" in " ".join(call.words[:2])
    fresh, subject = args[:1] == ["run"] and not mounted, "".join(options.operands[:1])
    if fresh:
        call.shell.claim([f"container:{name}" for name in options.values("--name")])
    program = subject.rpartition("/")[2].partition(":")[0].removesuffix("-cli")
    if args[:1] == ["run"] and words and program in SERVICES and words[0] != program and not is_known(words[0]):
        words = [program, *words]  # the image of a tool starts that tool
    if args[:1] not in (["exec"], ["run"]) or not words or words[0].startswith("-"):
        operate(call, call.name, call.args)
        return
    own = args[0] == "exec" and f"container:{subject}" in call.shell.scene.claimed
    elsewhere(call, options.value("-w --workdir"), lambda: call.run(words), throwaway=fresh or own)
