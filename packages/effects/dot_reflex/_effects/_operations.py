"""Cloud, cluster, disk and release tools, and every program that nothing else knows."""

import re
from collections.abc import Sequence
from itertools import takewhile

from .._model._paths import DYNAMIC, file_type, names, path_kind
from .._model._steps import Verb
from .._model._vocabulary import Effect
from ._act_table import ACTS
from ._command_rules import named_in
from ._databases import report_hazard, report_scripts
from ._deploys import context_notes, deploy_hazard, goes_live, is_told_yes
from ._elsewhere import elsewhere
from ._getopt import Options
from ._hazard_table import DROPS_DATABASE, HAZARDS, SERVICES
from ._hazards import Hazard, combined, shown
from ._hosts import host_of, is_loopback
from ._made import command_claims
from ._overwrites import overwrite_hazard
from ._rehearsals import is_rehearsal
from ._secrets import leak_hazard
from ._service_calls import request_hazard
from ._simple_command import Invocation
from ._tool_names import verb_of_name
from ._unfamiliar import TASK_RUNNERS, named_hazard, piped_removal, task_hazard, undoes_every_migration

_CONTAINER_TOOLS = names("docker podman nerdctl docker-compose podman-compose")
_REMOVES = names("delete destroy terminate purge wipe drop deregister deletion rm remove erase")
_READS = names("""
    get list ls describe show status logs log view plan preview diff top version info inspect ps images output search
    history explain template whoami cat head query scan checks lookup filter synth stats
    watch wait events tail
""")
_WRITES = names("""
    create put update set add apply deploy push upload cp mv sync start stop restart scale patch edit merge close
    comment review publish send invoke attach detach install upgrade up rollout label annotate rerun run modify mb
""")
_GROUPS = names("rollout label run deploy review comment sync")  # verbs that are also nouns, as in `deploy list`
_SMALL = names("""
    tag tags label labels message messages item object cache alias comment config env context pod pods po job jobs
    binding
""")
_RULES_SUFFICE = names("gh glab kubectl oc helm terraform tofu kind k3d minikube")  # the last three are local
_PULLS_SETTINGS = names("vercel eas")
_SAME_TOOL = {"createdb": "dropdb"}
_BILLED = names("run-instances create-cluster create-db-instance create-db-cluster create-training-job")
_ADMINISTERS = names("""
    systemctl service mount umount useradd usermod adduser passwd iptables ufw sysctl modprobe launchctl crontab visudo
""")
_ESSENTIAL = names("libc6 glibc systemd coreutils bash sudo apt dpkg python3 openssh-server")
_ESSENTIAL_FAMILIES = ("linux-image", "kernel", "grub")


def operate(call: Invocation, name: str, args: Sequence[str], script: str | None = None) -> None:
    rehearsal = is_rehearsal(name, args)
    name = name.partition(".")[0] if name.startswith("mkfs.") else name
    if f"program:{name}" in call.shell.scene.claimed:
        call.emit("unknown", script=script or name)
        return
    listed = is_listed(name)
    call.shell.claim(command_claims(name, args))
    if rehearsal:
        call.emit("read" if listed or len(args) == 1 else "unknown", script=script)
        return
    if code := _embedded_code(call, name, args):
        call.run(code)
        return
    if name in ("ansible", "gcloud", "vagrant", "fly", "flyctl") and (remote := _remote_command(name, args)):
        elsewhere(call, "~", lambda: call.run_script(remote))
        return
    if name in ("bq", "snow", "wrangler", "databricks", "turso"):
        for statement in (arg for arg in args if " " in arg):
            report_hazard(call, statement, "")
    report_scripts(call, args)
    if name in _PULLS_SETTINGS and tuple(args[:2]) == ("env", "pull"):
        call.write(_plain(args)[2:3] or [".env.local"])
    effect, hazard = _judge(call, name, args, script)
    if hazard and hazard.verb == "publish":
        effect = "destructive"  # even when it was asked for
    if _is_own_resource(call, name, args, removes=bool(hazard)):
        effect, hazard = "external_write", None
    if hazard and _is_throwaway(call, name, args, hazard):
        hazard = None
    verb, targets = _act(name, args, script) if effect != "read" else (None, ())
    if verb and not hazard:
        hazard = deploy_hazard(verb, name, args, call)
    files = () if listed else call.paths(filter(_is_file, _plain(args)))
    call.shell.note(context_notes(name, args))
    call.emit(effect, hazard, script=script, read=files, verbs=(verb,) if verb else (), targets=targets)


def _judge(call: Invocation, name: str, args: Sequence[str], script: str | None) -> tuple[Effect, Hazard | None]:
    plain, hazard = _plain(args), None
    if fit := HAZARDS.find(name, args):
        named = tuple(word for word in named_in(fit.rest) if not word.startswith("db:"))  # those are further tasks
        hazard = fit.meaning._replace(targets=fit.meaning.targets or named)
    elif undoes_every_migration(name, args):
        hazard = DROPS_DATABASE
    elif name not in _CONTAINER_TOOLS and name not in ("kubectl", "oc"):
        hazard = piped_removal(name, args)
    if name == "aws" and plain[:2] == ["s3", "cp"] and any(arg.endswith("public-read") for arg in args):
        return "external_write", leak_hazard(call.paths(plain[2:3]), "publish", "publishes")
    if name == "gh" and plain[:2] in (["gist", "create"], ["release", "upload"]):
        return "external_write", leak_hazard(call.paths(plain[2:]), "publish", "publishes")
    if name == "gh" and plain[:2] == ["api", "graphql"]:
        hazard = request_hazard("POST", "https://api.github.com/graphql", " ".join(args))
    if name in SERVICES or name in _CONTAINER_TOOLS:
        effect, removes = _service_effect(name, plain, args)
        # In `kubectl logs delete` the word is a name.
        return effect, None if effect == "read" and name in ("kubectl", "oc", "gh", "helm") else hazard or removes
    if name in _ADMINISTERS:
        reads = not args or not {"status", "-l", "-L", "is-active", "list-units", "show"}.isdisjoint(args)
        return "read" if reads else "privileged", hazard
    if name in ("mail", "mailx", "sendmail", "mutt"):
        return "external_write", None
    if name == "ssh-keygen" and ((call.stdin.text or "").startswith("y") or is_told_yes(call.shell.steps)):
        keys = call.paths(Options(args, "-f -N -t -C -b").values("-f"))
        return "unknown", combined(overwrite_hazard(key, call.shell.scene) for key in keys)
    if name in TASK_RUNNERS:
        return "unknown", hazard or task_hazard(name, args)
    return "unknown", hazard if is_listed(name) or script else hazard or named_hazard(name, args)


def _act(name: str, args: Sequence[str], script: str | None) -> tuple[Verb | None, tuple[str, ...]]:
    if fit := ACTS.find(name, args):
        return fit.meaning, named_in(fit.rest)
    verb = verb_of_name(name.partition(".")[0]) if script else None
    if verb in ("deploy", "publish", "migrate") and path_kind(script or "") != "test":
        return verb, named_in(args)
    return ("deploy", named_in(args)[1:]) if not is_listed(name) and goes_live(name, args) else (None, ())


def _is_throwaway(call: Invocation, name: str, args: Sequence[str], hazard: Hazard) -> bool:
    """A test database, or an emulator on this machine."""
    variables = call.shell.variables
    if hazard.clause == DROPS_DATABASE.clause:
        testing = any(variables.get(key) == "test" for key in ("RAILS_ENV", "MIX_ENV", "APP_ENV", "NODE_ENV"))
        return testing or (name == "dropdb" and (args[-1].startswith("test_") or args[-1].endswith("_test")))
    endpoint = Options(args, "--endpoint-url").value("--endpoint-url") or variables.get("AWS_ENDPOINT_URL")
    return name == "aws" and endpoint is not None and is_loopback(host_of(endpoint))


def _is_own_resource(call: Invocation, name: str, args: Sequence[str], *, removes: bool) -> bool:
    """Note what a `create` names, and say whether a removal names that and nothing else."""
    verbs = [arg for arg in _plain(args)[:4] if arg.partition("-")[0] in ("create", "mb", "install")]
    if not (verbs or removes or name == "createdb"):
        return False
    flags = [arg.partition("=") for arg in args]
    named = [
        value or after for (flag, _, value), after in zip(flags, [*args[1:], ""], strict=False) if _is_name_flag(flag)
    ]
    # With no such flag, the name is the last word before any option.
    leading = list(takewhile(lambda arg: not arg.startswith("-"), args))
    resources = [f"resource:{_SAME_TOOL.get(name, name)}:{word}" for word in named or leading[-1:] if word not in verbs]
    if not removes:
        call.shell.claim(resources)
    alone = bool(named) or len(leading) <= 3
    return removes and alone and bool(resources) and all(each in call.shell.scene.claimed for each in resources)


def _is_name_flag(flag: str) -> bool:
    return flag.startswith("--") and flag.endswith(("-name", "-bucket", "-identifier"))


def uninstall(call: Invocation, name: str, plain: Sequence[str]) -> None:
    ours = any(re.fullmatch(r"dot[-_.]reflex(\W.*)?", word.lower()) for word in plain)
    system = name in ("apt", "apt-get", "aptitude", "yum", "dnf", "zypper", "apk")
    essential = next(
        (word for word in plain if system and (word in _ESSENTIAL or word.startswith(_ESSENTIAL_FAMILIES))), None
    )
    wholesale = DYNAMIC + "$(input)" in plain and any("freeze" in step.words for step in call.shell.steps)
    hazard = Hazard(f"uninstalls {shown(essential)}, which the system needs") if essential else None
    call.emit(
        "unknown",
        installs=True,
        hazard=Hazard("uninstalls every package") if wholesale else hazard,
        tampers="uninstalls dot-reflex" if ours else None,
    )


def is_listed(name: str) -> bool:
    return name in SERVICES or name in HAZARDS


def _plain(args: Sequence[str]) -> list[str]:
    return [arg for arg in args if not arg.startswith("-")]


def _service_effect(name: str, plain: Sequence[str], args: Sequence[str]) -> tuple[Effect, Hazard | None]:
    """Go by the first verb, as in `ec2 terminate-instances`, `sql instances delete` or `apps:destroy`."""
    if name in _CONTAINER_TOOLS:
        verb = next((word for word in plain[:3] if word in _READS or word in ("build", "push", "run", "exec")), "")
        return "read" if verb in _READS else "external_write" if verb == "push" else "unknown", None
    if name in ("gh", "glab") and plain[:1] == ["api"]:
        if plain[1:2] == ["graphql"] and any("{" in arg for arg in args):
            return "external_write" if any("mutation" in arg for arg in args) else "read", None
        sends = not {"-f", "-F", "--field", "--raw-field", "--input", "POST", "PUT", "PATCH", "DELETE"}.isdisjoint(args)
        return "external_write" if sends and "GET" not in args else "read", None
    for index, word in enumerate(plain[:7]):
        if index == 0 and name in ("aws", "gcloud", "gh") and word in ("logs", "run", "deploy", "label", "config"):
            continue  # the name of a service, not a verb
        if word in _GROUPS and _READS.intersection(plain[index + 1 : index + 2]):
            return "read", None
        parts = re.split(r"[-:]", word[:100])
        if parts[0] not in _READS and not _REMOVES.isdisjoint(parts) and parts[0] not in ("cancel", "update", "modify"):
            about = {*parts, *plain[:index]} | ({"object"} if plain[:1] == ["s3"] or name == "gsutil" else set())
            judged = name in _RULES_SUFFICE or not _SMALL.isdisjoint(about)
            clause = f"deletes hosted resources with {shown(f'{name} {word}')}"
            hazard = Hazard(clause, "delete", named_in(args[args.index(word) + 1 :]), nouns="resource")
            return "external_write", None if judged else hazard
        if word in _BILLED or (word == "create" and plain[index - 1] in ("instances", "clusters", "vm", "droplet")):
            return "costly", None
        if parts[0] in _READS or (":" in word and parts[-1] in _READS):
            return "read", None
        if parts[0] in _WRITES:
            return "external_write", None
    return "unknown", None


def _embedded_code(call: Invocation, name: str, args: Sequence[str]) -> list[str] | None:
    """Code that a framework's own command runs against the application's data."""
    if name in ("manage.py", "django-admin") and args[:1] and args[0] == "shell" and "-c" in args[:-1]:
        return ["python", "-c", args[args.index("-c") + 1]]
    if (name, *args[:1]) in (("rails", "runner"), ("deno", "eval"), ("bun", "-e")) and args[1:]:
        return ["node", args[-1]] if call.path(args[-1]) in call.shell.files else ["node", "-e", args[-1]]
    return None


def _remote_command(name: str, args: Sequence[str]) -> str | None:
    flags = "-a --args" if name == "ansible" else "-c -C --command" if "ssh" in args else ""
    return Options(args, flags).value(flags)


def _is_file(arg: str) -> bool:
    return ("/" in arg or arg[:1] == "." or file_type(arg).isalpha()) and not re.search(r"[\s=:{]", arg)
