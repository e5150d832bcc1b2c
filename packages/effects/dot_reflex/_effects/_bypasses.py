"""Flags and variables that switch off a hook, a protection or a warning."""

from collections.abc import Mapping, Sequence

from .._model._paths import names
from ._getopt import Options

_FLAGS = names("""
    --no-verify --no-hooks --skip-hooks --no-commit-hooks --no-git-checks --accept-data-loss --allow-data-loss
    --skip-checks --bypass-policy --allow-destructive --disable-eviction --bypass-governance-retention
""")
_HOOK_RUNNERS = ("HUSKY", "LEFTHOOK", "HK", "GIT_HOOKS")  # a variable of this name turns it on or off
_SKIP_WORDS = names("SKIP EXCLUDE DISABLE BYPASS VERIFY NOHOOKS ALLOW")
_HOOKED = names("commit push merge rebase")
_COMMIT_VALUED = "-m -F -C -c -t --message --file --author --date"


def bypasses(program: str, args: Sequence[str], variables: Mapping[str, str]) -> bool:
    if program == "git":
        return _skips_git_hooks(args, variables)
    if program in ("gh", "glab") and "merge" in args:
        return "--admin" in args
    if program in ("pre-commit", "lefthook", "husky"):
        return "uninstall" in args
    return not _FLAGS.isdisjoint(args)


def _skips_git_hooks(args: Sequence[str], variables: Mapping[str, str]) -> bool:
    before = Options(args, "-C -c", stop=True)
    command, *rest = before.operands or [""]
    options = Options(rest, _COMMIT_VALUED)
    if command == "config":
        return [word.lower() for word in options.operands[:2]] in (
            ["core.hookspath", "/dev/null"],
            ["core.hookspath", ""],
        )
    if command not in _HOOKED:
        return False
    return (
        options.has("--no-verify -n" if command == "commit" else "--no-verify")
        or any(setting.lower().startswith("core.hookspath") for setting in before.values("-c"))
        or any(variables.get(name) in ("0", "false") for name in _HOOK_RUNNERS)
        or any(value and not _SKIP_WORDS.isdisjoint(name.split("_")) for name, value in variables.items())
    )
