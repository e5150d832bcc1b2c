"""Which code knows which program. Each module is loaded when one of its programs first turns up."""

import re
from collections.abc import Callable
from functools import cache
from importlib import import_module

from .._model._paths import DYNAMIC
from ._hazards import shown
from ._shell_words import DOWNLOAD
from ._simple_command import Invocation

Handler = Callable[[Invocation], None]

_HANDLERS = {
    "_builtins.quiet": """
        pwd whoami id groups date cal uname uptime nproc arch printenv type hash history help man info ps pgrep pidof
        pstree top htop free df lsof netstat ss lscpu lsblk lsusb lspci lsmod dmesg journalctl nvidia-smi who w last
        getent locale tty seq yes expr bc test [ [[ false exit return break continue shift read jobs clear reset stty
        ulimit umask unset export local declare readonly alias unalias shopt deactivate vmstat iostat whereis apropos
        basename getconf lsb_release hostname tput apt-cache dpkg-query uuidgen disown let
    """,
    "_builtins.say": "echo printf true :",
    "_builtins.change_folder": "cd pushd popd",
    "_builtins.set_options": "set",
    "_builtins.look_up": "which dirname realpath readlink mktemp",
    "_builtins.wait": "sleep wait inotifywait wait-for-it wait-for-it.sh wait-on",
    "_filters.read": """
        cat tac nl head tail less more bat wc ls ll dir tree stat file du diff cmp comm cut tr sort uniq paste join rev
        column fold fmt expand od xxd hexdump strings md5sum sha1sum sha256sum sha512sum shasum cksum base64 zcat zless
        nm objdump readelf ldd iconv cloc tokei eza exa pr numfmt shuf
    """,
    "_filters.search": "grep egrep fgrep zgrep rg ag ack jq",
    "_filters.stream_edit": "sed gsed awk gawk mawk yq",
    "_file_programs.remove": "rm unlink rmdir shred srm wipe rimraf trash trash-put",
    "_file_programs.copy": "cp mv install ln",
    "_file_programs.make": "mkdir touch mkfifo",
    "_file_programs.tee": "tee sponge",
    "_file_programs.overwrite": "dd truncate",
    "_file_programs.permit": "chmod chown chgrp chattr setfacl",
    "_file_programs.archive": "tar unzip zip gzip gunzip bzip2 bunzip2 xz unxz zstd 7z",
    "_file_programs.patch": "patch apply_patch applypatch",
    "_file_programs.edit": "vi vim nvim nano emacs ed ex dos2unix unix2dos rename",
    "_find.find": "find",
    "_find.fd": "fd fdfind",
    "_find.xargs": "xargs parallel",
    "_git_commands.git": "git",
    "_wrappers.wrap": """
        env time timeout gtimeout nohup nice ionice stdbuf setsid command builtin exec caffeinate unbuffer xvfb-run
        chronic strace ltrace valgrind taskset flock busybox npx bunx pnpx uvx dotenv cross-env watch chroot retry
        corepack sail nix-shell nyc c8
    """,
    "_wrappers.elevate": "sudo doas pkexec su runuser",
    "_interpreters.shell": "bash sh zsh dash ksh ash fish source .",
    "_wrappers.evaluate": "eval trap",
    "_wrappers.multiplex": "tmux screen",
    "_remote_runs.ssh": "ssh",
    "_remote_runs.container": "docker podman nerdctl docker-compose podman-compose kubectl oc",
    "_network.fetch": "curl wget http https xh",
    "_network.transfer": "scp rsync sftp",
    "_network.probe": "ping dig nslookup host traceroute whois nc ncat netcat telnet",
    "_interpreters.python": "python pypy py ipython",
    "_interpreters.other": "node nodejs tsx ts-node perl ruby php lua Rscript julia",
    "_databases.client": """
        psql pgcli mysql mariadb mycli sqlite sqlite3 duckdb sqlcmd sqlplus clickhouse-client clickhouse cqlsh snowsql
        trino presto beeline spark-sql usql cypher-shell cockroach influx mongo mongosh redis-cli valkey-cli
    """,
    "_windows.windows": "powershell pwsh cmd del erase rd Remove-Item remove-item",
    "_processes.kill": "kill pkill killall taskkill fkill fkill-cli wmic Stop-Process stop-process",
    "_processes.schedule": "crontab",
    "_own_controls.own_command": "dot-reflex dot_reflex",
}
_PROGRAMS = {program: handler for handler, programs in _HANDLERS.items() for program in programs.split()}
_PROGRAM_FOLDERS = ("/bin", "/sbin", "/.bin")


def interpret(call: Invocation) -> None:
    """Record what one simple command does."""
    if DYNAMIC in call.name:
        opaque = f"the command's name, {shown(call.name)}, is known only when it runs"
        if DOWNLOAD in call.name:
            call.run_download(opaque=opaque)
        else:
            call.emit("unknown", opaque=opaque)
        return
    if call.name.startswith(("python", "pip", "pypy")):
        call.name = re.sub(r"(?<=[a-z])[\d.]+$", "", call.name)
    folder = call.words[0].rpartition("/")[0]
    # A project's ./install or scripts/test is not the system's program of that name.
    local = folder and not (folder.endswith(_PROGRAM_FOLDERS) and (call.name != "test" or folder.startswith("/usr")))
    name = "_runners.run" if local and DYNAMIC not in folder else _PROGRAMS.get(call.name, "_runners.run")
    if call.name in ("dot-reflex", "dot_reflex"):
        name = _PROGRAMS[call.name]
    if f"program:{call.name}" in call.shell.scene.claimed and name in ("_runners.run", "_remote_runs.container"):
        name = "_interpreters.own_program"
    elif name == "_runners.run" and folder and call.path(call.words[0]) in call.shell.files:
        name = "_interpreters.written_file"
    _handler(name)(call)


@cache
def _handler(name: str) -> Handler:
    module, _, function = name.partition(".")
    found: Handler = getattr(import_module(f"{__package__}.{module}"), function)
    return found


def is_known(program: str) -> bool:
    return program in _PROGRAMS or program in ("python3", "pytest", "make", "npm", "pip", "go", "cargo")
