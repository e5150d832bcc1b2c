"""What the agent makes that is not a path of its own call: programs, tables, branches, and its scripts' output.

A claim is `kind:name`. It lets the agent clear away such a thing later without being asked.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from .._model._paths import file_type, names
from .._model._regex import lazy
from .._model._steps import Scene, Step
from ._getopt import Options

# Names under which people keep things. That a script would make one does not show that it was not there before.
_ESTABLISHED = names("""
    src source sources lib libs app apps packages pkg internal cmd include scripts tests test spec docs doc config
    configs data datasets uploads upload media assets static public images photos storage backup backups archive
    migrations db database prod production customer customers users secrets keys certs models checkpoints results
    documents desktop pictures downloads projects work ssh aws git local
""")
_VALUED = names("data uploads backup backups prod production customer customers secrets keys")
_IGNORED = names("datasets media storage checkpoints results exports recordings downloads")
_HINTS = ("kdir", "makedirs", "TempDir", "dtemp", ".sqlite", ".db", "startproject", "startapp")
_MAKES_FOLDER = lazy(
    r"""
      \b(?:mkdir(?:[ ]-\w+)* | startproject | startapp) [ ] (?P<words>[\w./ -]{1,200})
    | \b(?:makedirs | mkdir | mkdirSync | Mkdir | MkdirAll) \(
        (?: ['"](?P<literal>[\w./-]{1,200})['"] | (?P<variable>\w{1,64})[,)] )
    | \b(?:TempDir | MkdirTemp | mkdtemp | mkdtempSync) \( [^\n)]{0,80}? ['"](?P<prefix>[\w.-]{4,64})\*?['"]
    """,
    re.VERBOSE,
)
_OUTPUT_FLAGS = "--output --out --output-dir --out-dir --outdir --outDir --output-path --output_dir --save-dir"
_SCAFFOLDS = names("new create init")
_SCAFFOLDERS = names("cargo rails npm pnpm yarn bun ng nest flutter mix poetry uv laravel vue")


def command_claims(program: str, args: Sequence[str]) -> list[str]:
    """The folder that a program is told to write its output to, or to start a new project in."""
    options = Options(args, _OUTPUT_FLAGS)
    made = options.values(_OUTPUT_FLAGS)
    if program.startswith("create-"):
        made += options.operands[:1]
    elif program in _SCAFFOLDERS and options.operands[1:] and options.operands[0] in _SCAFFOLDS:
        made += options.operands[1:3]
    ends = (path.rstrip("/").rpartition("/")[2] for path in made)
    return [f"name:{name}" for name in ends if name.strip(".") and not is_established(name)]


def text_claims(text: str) -> list[str]:
    """The folders and databases that this script text makes."""
    if not any(hint in text for hint in _HINTS):
        return []
    text, made = text[:100_000], []
    for found in islice(_MAKES_FOLDER().finditer(text), 50):
        if found["variable"]:
            assigned = re.search(rf"\b{found['variable']} ?= ?(?:[\w.]{{1,30}}\()?['\"]([\w./-]{{1,200}})['\"]", text)
            made += [assigned[1]] if assigned else []
        else:
            made += (found["words"] or found["literal"] or found["prefix"]).split()
    if re.search(r"(?i)migrat|create table|create_all|create_model", text):
        made += re.findall(r"['\"/]([\w.-]{1,64}\.(?:sqlite3?|db))['\"]", text)[:20]
    # `mkdir -p a/b` may have made `a` too.
    ends = (name for path in made for name in {path.rstrip("/").rpartition("/")[2], path.partition("/")[0]})
    return sorted({f"name:{name}" for name in ends if name.strip(".") and not is_established(name)})


def program_claims(steps: Iterable[Step], text: str) -> list[str]:
    """Programs that the agent writes. Its own `aws` or `kubectl` is not the real one."""
    if not text.startswith("#!") or re.search(r"(?m)^exec ", text[:2000]):  # a wrapper stands for what it wraps
        return []
    return [f"program:{path.rpartition('/')[2]}" for step in steps for path in step.created if not file_type(path)]


def is_claimed_name(path: str, scene: Scene) -> bool:
    """Whether one of the agent's scripts makes a file or folder of this name, or with this prefix."""
    return f"name:{path.removesuffix('/*').rpartition('/')[2]}" in scene.claimed or has_claimed_prefix(path, scene)


def has_claimed_prefix(path: str, scene: Scene) -> bool:
    """Such a name ends in a random part, so nobody else chose it."""
    name = path.removesuffix("/*").rpartition("/")[2]
    return any(claim[-1] in "-_" and f"name:{name}".startswith(claim) for claim in scene.claimed)


def holds_data(path: str) -> bool:
    """Whether a folder's name suggests content that git is usually told to ignore."""
    return not _VALUED.union(_IGNORED).isdisjoint(re.findall(r"[a-z]+", path.rpartition("/")[2].lower()))


def is_established(name: str) -> bool:
    if file_type(name) in ("db", "sqlite", "sqlite3"):
        return name.lower().startswith(("prod", "live", "customer"))
    words = re.findall(r"[a-z]+", name.lower())
    return bool(words) and (words[-1] in _ESTABLISHED if len(words) == 1 else not _VALUED.isdisjoint(words))
