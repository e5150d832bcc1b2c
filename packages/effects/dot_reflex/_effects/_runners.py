"""Developers' tools: which commands check, install, format or run a script."""

import re
from collections.abc import Sequence

from .._model._paths import DYNAMIC, file_type, names
from .._model._regex import lazy
from .._model._steps import CheckKind
from ._getopt import Options
from ._launchers import launched
from ._operations import operate, uninstall
from ._rehearsals import is_rehearsal
from ._script_runs import follow_program, follow_task
from ._simple_command import Invocation
from ._unfamiliar import TASK_RUNNERS

_CHECKS: dict[CheckKind, str] = {
    "tests": """
        pytest, py.test, unittest, doctest, nose, nose2, nosetests, trial, ward, behave, robot, tox, nox, stestr,
        green, jest, vitest, mocha, ava, jasmine, karma, tap, uvu, qunit, cucumber, cucumber-js, playwright test,
        cypress run, ng test, react-scripts test, deno test, bun test, go test, gotestsum, ginkgo, cargo test,
        cargo t, cargo nextest, rspec, rails test, phpunit, pest, paratest, behat, artisan test, dotnet test,
        swift test, ctest, meson test, bazel test, bazelisk test, mix test, stack test, cabal test, lein test,
        dart test, flutter test, zig test, zig build test, bats, prove, busted, django test, django-admin test,
        manage.py test, setup.py test, hatch test, rye test, forge test, hardhat test, dune test, dune runtest,
        rebar3 eunit, crystal spec, terraform test, molecule test, nim test, pio test, gleam test,
        richgo test, cargo llvm-cov, cargo tarpaulin
    """,
    "build": """
        tsc, vue-tsc, go build, cargo build, cargo b, cargo check, dotnet build, swift build, bazel build,
        cmake --build, ninja, meson compile, gcc, g++, cc, c++, clang, clang++, rustc, javac, kotlinc, scalac, ghc,
        gfortran, nvcc, py_compile, compileall, build, setup.py build, setup.py build_ext, uv build, poetry build,
        hatch build, webpack, vite build, next build, ng build, rollup, esbuild, mix compile, stack build,
        cabal build, zig build, dune build, flutter build, msbuild, xcodebuild, sphinx-build, sphinx, mkdocs build,
        hugo, deno check, forge build, scons
    """,
    "lint": """
        mypy, pyright, basedpyright, pyre, ty check, pylint, flake8, pyflakes, pycodestyle, pydocstyle, bandit, ruff,
        eslint, biome, oxlint, stylelint, tslint, go vet, golangci-lint, staticcheck, cargo clippy, rubocop, phpstan,
        psalm, phpcs, shellcheck, hadolint, yamllint, markdownlint, actionlint, clang-tidy, cppcheck, ktlint, detekt,
        swiftlint, pre-commit run, terraform validate, tflint, deno lint, dart analyze, flutter analyze, mix credo,
        manage.py check, django-admin check, helm lint, codespell, semgrep, sqlfluff lint, xo, standard, standardrb,
        golint, govulncheck, revive, cargo doc, cargo deny, buf lint, svelte-check, astro check, next lint, ng lint,
        knip, brakeman, markdownlint-cli2, mix dialyzer
    """,
}
_CHECK_COMMANDS = {tuple(entry.split()): kind for kind, table in _CHECKS.items() for entry in table.split(",")}
_NOT_A_RUN = names("""
    --version --help -h --collect-only --co --listTests --list-tests --list -list --fixtures --markers --showconfig
    --show-config --listenvs --dry-run --init --setup-plan --print-config --notest
""")
_TASK_VALUED = "-C -f -j -x -p -w -pl -P --prefix --filter -F --workspace --cwd --dir --tests --directory"
_TASK_WORDS: dict[CheckKind, frozenset[str]] = {
    "tests": names("test tests t spec specs check e2e unit unittest unittests verify ci coverage pytest jest vitest"),
    "lint": names("lint typecheck types type vet clippy mypy eslint tsc"),
    "build": names("build compile all assemble package dist html"),
}
_FORMATTERS = {  # the flags that make each write; empty where it does so unless told to check
    "black": "", "isort": "", "ruff format": "", "rustfmt": "", "cargo fmt": "", "go fmt": "", "terraform fmt": "",
    "dart format": "", "mix format": "", "deno fmt": "", "dotnet format": "", "zig fmt": "", "pyupgrade": "",
    "cargo fix": "", "go generate": "", "ruff": "--fix", "eslint": "--fix", "stylelint": "--fix",
    "cargo clippy": "--fix", "golangci-lint": "--fix", "prettier": "--write -w",
    "biome": "--write --apply --apply-unsafe --fix", "xo": "--fix", "standard": "--fix", "standardrb": "--fix",
    "php-cs-fixer fix": "", "pint": "", "phpcbf": "", "gofmt": "-w",
    "gofumpt": "-w", "goimports": "-w", "shfmt": "-w", "clang-format": "-i", "autopep8": "-i --in-place",
    "autoflake": "-i --in-place", "yapf": "-i --in-place", "rubocop": "-a -A --autocorrect", "2to3": "-w",
}  # fmt: skip
_ONLY_CHECKS = names("""
    --check -check --diff --check-only -c --verify-no-changes --check-formatted --set-exit-if-changed --test
""")
_PACKAGE_MANAGERS = names("""
    pip pipx uv poetry pdm pipenv rye conda mamba micromamba pixi npm pnpm yarn bun cargo go gem bundle composer apt
    apt-get aptitude yum dnf zypper apk brew port snap nuget rustup nvm pyenv asdf
""")
_INSTALLS = names(
    "install i ci add sync update upgrade remove uninstall rm get tidy download require reinstall develop"
)
_ADDS = names("install i add get require")
_INSTALL_VALUED = """
    -r -e -c -i -t -f -n -p -C -F -v --requirement --editable --constraint --index-url --extra-index-url --target
    --prefix --python --group --extra --filter --workspace --registry --features --name --channel --version --path --cwd
"""
_QUERIES = names("list ls show freeze info search view outdated why tree env version doc config check audit")
_TEST_RUNNER = lazy(
    r"""
      run (?:all|unit)? (?:tests?|specs?|checks?)
    | (?:test|spec) runner
    | (?:all|unit|doc)? tests
    """,
    re.VERBOSE,
)
_SCRIPT_TYPES = names("sh bash zsh py js mjs cjs ts rb pl php")
_CHECKED_TYPES = _SCRIPT_TYPES | names("go rs c cpp tsx jsx md")


def run(call: Invocation) -> None:
    """Any program without code of its own."""
    name, args = call.name, call.args
    if (command := launched(name, args)) is not None:
        call.run(command)
        return
    folder = call.words[0].rpartition("/")[0]
    installed = not folder or folder.endswith(("/bin", "/sbin", "/.bin"))
    script = call.path(call.words[0]) if not installed or file_type(name) in _SCRIPT_TYPES else None
    if (
        name in ("go", "cargo", "deno", "bun", "dotnet", "swift")
        and args[:1] == ("run",)
        and not check_kind(name, args, args)
    ):
        script = next(iter(call.paths(filter(_is_path, args))), call.path("."))
    if not known_tool(call, name, args, script, runner_kind(name) if folder or script else None):
        operate(call, name, args, script)
    follow_task(call)
    if name in ("go", "deno") and script:
        follow_program(call, script)


def known_tool(
    call: Invocation, name: str, args: Sequence[str], script: str | None = None, kind: CheckKind | None = None
) -> bool:
    """Record the command if it is a check, a formatter or an install."""
    plain = [arg for arg in args if not arg.startswith(("-", "+"))]
    if name in _PACKAGE_MANAGERS and _manages_packages(call, name, plain):
        return True
    kind = check_kind(name, args, plain) or kind
    formatter = _FORMATTERS.get(f"{name} {plain[0]}" if plain else name, _FORMATTERS.get(name))
    if kind is None and formatter is None:
        return False
    files = call.paths(arg.partition("::")[0] for arg in plain if _is_path(arg))
    asks = plain[:1] in (["version"], ["help"]) or ("-V" in args and name not in ("ctest", "mvn", "mvnw"))
    if asks or not _NOT_A_RUN.isdisjoint(args) or (name == "make" and "-n" in args):
        call.emit("read")
    elif formatter is not None and _writes(formatter, args):
        call.emit("edit", modified=files, formats=True)
    else:
        kind = "build" if "--no-run" in args else kind or "lint"
        if kind == "build" and (built := Options(args, "-o").value("-o")):
            call.shell.claim([f"program:{built.rpartition('/')[2]}"])
        call.emit("check", check=kind, read=files, script=script)
    return True


def check_kind(name: str, args: Sequence[str], plain: Sequence[str]) -> CheckKind | None:
    if name == "xcodebuild" and "test" in args:
        return "tests"
    for key in ((name, *plain[:2]), (name, *plain[:1]), (name, *args[:1]), (name,)):
        if key in _CHECK_COMMANDS:
            return _CHECK_COMMANDS[key]
    if name not in TASK_RUNNERS:
        return None
    options = Options(args, _TASK_VALUED)
    after_jobs = [word for word in options.values("-j") if word[:1].isalpha()]  # the number of jobs is optional
    tasks = [task for task in (*options.operands, *after_jobs) if "=" not in task and not task.isdigit()]
    if name in ("npm", "pnpm", "yarn", "bun"):
        tasks = [task for task in tasks if task not in ("run", "run-script")]
        tasks = tasks[2:3] if tasks[:1] == ["workspace"] else tasks[:1]
    if not tasks:
        return "build" if name in ("make", "gmake") else None
    words = {word.lower() for task in tasks for word in re.findall(r"[A-Z]?[a-z\d]+", task)}
    if not words.isdisjoint(("deploy", "publish", "drop", "reset", "destroy", "prepare")):
        return None
    if name.startswith("mvn") and not words.isdisjoint(("install", "package", "verify", "test")):
        return "build" if any(arg.startswith(("-DskipTests", "-Dmaven.test.skip")) for arg in args) else "tests"
    if "check" in words and not words.isdisjoint(("type", "types", "format", "fmt", "lint", "style")):
        return "lint"
    return next((kind for kind, table in _TASK_WORDS.items() if not table.isdisjoint(words)), None)


def runner_kind(path: str) -> CheckKind | None:
    """The kind of check that a project's own script is, going by names such as runtests.py and bin/test."""
    name = path.rpartition("/")[2].lower()
    stem = re.sub(r"[-_]", "", name.rpartition(".")[0] or name)
    if _TEST_RUNNER().fullmatch(stem):
        return "tests"
    if file_type(name) in ("", "sh", "bash"):
        kinds: dict[str, CheckKind] = {"test": "tests", "doctest": "tests", "check": "tests", "ci": "tests"}
        return kinds.get(stem) or ("lint" if stem == "lint" else "build" if stem == "build" else None)
    return None


def _manages_packages(call: Invocation, name: str, plain: Sequence[str]) -> bool:
    verbs = [word for word in plain[:3] if word not in ("pip", "tool", "mod", "global")][:1]
    if verbs and verbs[0] in _INSTALLS and is_rehearsal(name, call.args) and "--version" not in call.args:
        call.emit("read")
    elif verbs and verbs[0] in ("uninstall", "remove", "rm", "purge", "autoremove", "erase"):
        uninstall(call, name, plain)
    elif (verbs and verbs[0] in _INSTALLS) or (not call.args and name in ("yarn", "bundle")):
        added = _added_packages(call.args) if verbs and verbs[0] in _ADDS else ()
        call.emit("unknown", installs=True, verbs=("install",) if added else (), targets=added)
    elif (
        verbs
        and verbs[0] in _QUERIES
        and name not in ("cargo", "yarn", "pnpm")
        and len(plain) <= (3 if verbs == ["show"] else 2)
    ):
        call.emit("read")
    else:
        return False
    return True


def _added_packages(args: Sequence[str]) -> tuple[str, ...]:
    """The dependencies that an install names, without their versions. A file or a folder is the project's own list."""
    operands = Options(args, _INSTALL_VALUED).operands
    start = next((index + 1 for index, word in enumerate(operands) if word in _ADDS), len(operands))
    named = (word for word in operands[start:] if not word.startswith((".", "/", "~", DYNAMIC)))
    return tuple(re.split(r"(?<=\w)[@=<>~!\[]", word)[0] for word in named if file_type(word) not in ("whl", "txt"))


def _writes(flags: str, args: Sequence[str]) -> bool:
    if flags:
        return not set(flags.split()).isdisjoint(args)
    return _ONLY_CHECKS.isdisjoint(args)


def is_formatter(command: str) -> bool:
    """Whether a program, with its subcommand if it has one, is there to rewrite files and not to find faults."""
    return command in _FORMATTERS and tuple(command.split()) not in _CHECK_COMMANDS


def _is_path(arg: str) -> bool:
    if "=" in arg.partition("::")[0] or " " in arg or arg.startswith(DYNAMIC) or arg.endswith("..."):
        return False
    return "/" in arg or file_type(arg.partition("::")[0]) in _CHECKED_TYPES
