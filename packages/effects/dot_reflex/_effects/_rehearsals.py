"""Commands that only explain, list or rehearse, though their program can destroy."""

from collections.abc import Sequence
from itertools import pairwise

from .._model._paths import names
from ._command_rules import CommandTable
from ._hazard_table import SERVICES

_FLAGS = names("""
    --help -h --dry-run --dryrun --dry --what-if --whatif --preview --preview-only --generate-cli-skeleton --pretend
    --noop --no-act --no-action --simulate --validate-only --no-execute-changeset --just-print
""")
_LOOKS = CommandTable({
    "read": """
        wipefs zfs zpool restic borg rclone gsutil s3cmd: -n|-n[vp]*|-[rRvp]*n|-[rR]n*
        mke2fs mkfs.ext2 mkfs.ext3 mkfs.ext4 mkntfs mkfs.ntfs: -n|-nv|-vn
        mkfs: -n ext[234]
        newfs mkfs.xfs: -N
        make gmake just: -n
        sgdisk: -P
        lvremove vgremove pvremove lvreduce: -t|--test
        shutdown: -k
        apt apt-get aptitude: -s
        ansible-playbook: --check|-C|--syntax-check|--list-*
        alembic: --sql
        alembic: current|history|heads !revision !upgrade !downgrade
        manage.py django-admin: migrate --plan|--check
        manage.py django-admin: showmigrations|sqlmigrate|sqlflush
        prisma knex atlas: migrate status
        rails rake artisan knex: db:migrate:status|migrate:status
        liquibase: *-sql|*SQL|status
        kubectl oc: rollout status|history
        kubectl oc: apply view-last-applied
        kubectl oc: auth can-i
        kubectl oc: config current-context
        helm: diff upgrade|rollback
        systemctl: is-enabled|is-failed|cat|list-*
        iptables ip6tables: -S|--list|--list-rules|-[nv]*L*
        passwd: -S|--status
        sysctl: -a|-n
    """
})  # fmt: skip


def is_rehearsal(name: str, args: Sequence[str]) -> bool:
    """With a value, `-h` names a host and `--version` a release."""
    if _LOOKS.find(name, args):
        return True
    if name == "shutdown" or ("-h" in args[:-1] and name not in SERVICES):
        return "--dry-run" in args
    asks_version = any(arg == "--version" and after.startswith("-") for arg, after in pairwise((*args, "-")))
    return asks_version or _asks_for_help(name, args) or any(map(_is_rehearsal_flag, args))


def _is_rehearsal_flag(arg: str) -> bool:
    flag, _, value = arg.partition("=")
    return flag in _FLAGS and value.lower() not in ("none", "false", "no", "0")


def _asks_for_help(name: str, args: Sequence[str]) -> bool:
    """Anywhere else, as in `kubectl delete namespace help`, the word names a resource."""
    if name == "aws":
        return tuple(args[-1:]) == ("help",) and not "".join(args[-2:-1]).startswith("-")
    return tuple(args[:1]) == ("help",)
