"""`dot-reflex checks`. Each layout is modelled on a real project: the checks it should give, then its files."""

import json
import re
from pathlib import Path

import pytest

from dot_reflex._project_checks import find_checks
from stored import command
from trees import picture, write

LAYOUTS = sorted((Path(__file__).parent / "layouts").glob("*.txt"))
WORKFLOW = ".github/workflows/ci.yml"


@pytest.fixture
def root(tmp_path, monkeypatch):
    (root := tmp_path / "project").mkdir()
    monkeypatch.chdir(root)
    return root


def unpack(layout):
    expected, *parts = re.split(r"(?m)^-- (.*) --\n", layout.read_text())
    return expected.splitlines(), dict(zip(parts[::2], parts[1::2], strict=True))


@pytest.mark.parametrize("saved", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda path: path.stem)
def test_layout(root, capsys, layout, saved):
    expected, files = unpack(layout)
    write(
        root,
        {name: text.replace("\n", "\n" if saved == "utf-8" else "\r\n").encode(saved) for name, text in files.items()},
    )
    status, output, errors = command(capsys, "checks", "--json")
    found = [json.loads(line) for line in output.splitlines()]
    assert (status, errors, [" | ".join(check.values()) for check in found]) == (0, "", expected)
    assert all(list(check) == ["command", "folder", "source"] for check in found)


def workflow(*steps, on="[push]", job=""):
    lines = (f"      - {step}\n" if step.startswith("{") else f"      - run: {json.dumps(step)}\n" for step in steps)
    return {WORKFLOW: f"on: {on}\njobs:\n  one:\n    {job}\n    steps:\n{''.join(lines)}"}


def scripts(folder=".", **named):
    return {f"{folder}/package.json": json.dumps({"scripts": {k.replace("_", ":"): v for k, v in named.items()}})}


def found_in(root, files):
    write(root, files)
    return [check.command if check.folder == "." else check[:2] for check in find_checks(root).checks]


SECRET = 'env: {API_KEY: "${{ secrets.API_KEY }}"}'
NEVER = {
    "a script that publishes": scripts(test="jest && npm publish"),
    "a hook of the script": scripts(pretest="prettier --write .", test="jest"),
    "a script of a script": scripts(lint="npm run tidy && eslint .", tidy="sed -i s/a/b/ src/a.js"),
    "several scripts at once": scripts(lint="run-s 'x:*'", x_js="eslint .", x_css="stylelint --fix ."),
    "a flag passed on": workflow("npm run js -- --fix") | scripts(js="eslint ."),
    "a package of the workspace": scripts(lint="turbo run lint") | scripts("apps/a", lint="eslint --fix ."),
    "snapshots": scripts(test="vitest run -u"),
    "a watcher": scripts(test="jest --watchAll"),
    "npm's placeholder": scripts(test='echo "Error: no test specified" && exit 1'),
    "an emptied script": scripts(test="exit 0", lint="true"),
    "an upload": scripts(test="nyc mocha && codecov"),
    "a prerequisite": {"Makefile": "test: ship\n\tpytest\nship:\n\tkubectl apply -f prod.yml\n"},
    "a variable": {"Makefile": "FLAGS := --fix\nlint:\n\t@ruff check $(FLAGS) .\n"},
    "an included file": {"Makefile": "include more.mk\nlint: tidy\n\tmypy .\n", "more.mk": "tidy:\n\tblack .\n"},
    "another makefile": {"Makefile": "check:\n\t$(MAKE) -C a all\n", "a/Makefile": "all:\n\tpytest; git push\n"},
    "a just dependency": {"justfile": "check: (pretty '.')\n  cargo test\n\npretty dir:\n  cargo fmt\n"},
    "a recipe with an argument": {"justfile": "test name:\n  cargo test {{name}}\n"},
    "a shell file": workflow("bash lint.sh") | {"lint.sh": "mypy .\nisort .\n"},
    "a dropped database": {"Makefile": "test:\n\tpsql -c 'DROP DATABASE app'\n\tpytest\n"},
    "a tox environment": workflow("tox -e lint") | {"tox.ini": "[testenv:lint]\ncommands = black .\n"},
    "a task that cannot be read": workflow("./gradlew spotlessApply test", "nox -s format", "mvn verify deploy"),
    "a formatter's hook": {".pre-commit-config.yaml": "repos: [{hooks: [{id: ruff, args: [--fix]}, {id: prettier}]}]"},
    "a step's secret": workflow(f"{{run: npm test, {SECRET}}}") | scripts(test="jest"),
    "a step's token": workflow('{run: go test ./..., env: {T: "${{ github.token }}"}}') | {"go.mod": ""},
    "a job's secret": workflow("pytest", job=SECRET) | {"pytest.ini": ""},
    "a secret in the command": workflow("KEY=${{ secrets.KEY }} pytest", "export K=${{ secrets.K }}\ngo test ./..."),
    "a secret in a file": workflow("echo ${{ secrets.ENV_FILE }} > .env", "pytest"),
    "GitLab's secret": {".gitlab-ci.yml": "live:\n  variables: {KEY: $STRIPE_KEY}\n  script: [pytest]\n"},
    "what only CI knows": workflow("pytest --base ${{ github.sha }}", "cd $RUNNER_TEMP && go test ./..."),
    "a release": workflow("npm test", on="{push: {tags: ['v*']}}"),
    "a nightly run": workflow("pytest --slow", on="{schedule: [{cron: 0 0 * * *}]}"),
    "a step that may fail": workflow("mypy . || true", "{run: pylint a, continue-on-error: true}"),
    "a build for a deploy": workflow("npm run build", "{name: Deploy, uses: some/action@v1}"),
    "a folder outside": workflow("{run: pytest, working-directory: ../other}", "cd /srv && pytest"),
    "other people's code": scripts("node_modules/a", test="jest") | scripts("old", test="jest") | {".gitignore": "old"},
    "prose that forbids": {"AGENTS.md": "Never run `cargo test --all`.\n\n## Do not use\n\n```\nmypy .\n```\n"},
    "an example in prose": {
        "CLAUDE.md": "One test: `pytest tests/test_a.py::test_b` or `pytest <file>`. We like `ruff`."
    },
    "stale prose": {"AGENTS.md": "Run `make lint`.", "Makefile": "all:\n\tcc a.c\n"},
}


@pytest.mark.parametrize("files", NEVER.values(), ids=NEVER)
def test_what_is_never_taken(root, files):
    assert found_in(root, files) == []


TAKEN = {
    "a script that only CI names": (workflow("python tools/lint.py", "node gen.js"), ["python tools/lint.py"]),
    "a step's title": (workflow("{name: Lint, run: python style.py}"), ["python style.py"]),
    "a script that nothing knows": (scripts(test="node run.js", build="node b.js"), ["npm test"]),
    "the checks before a deploy": (workflow("npm ci && npm test && npm publish"), ["npm test"]),
    "a linter beside a secret": (workflow("ruff check .", "pytest", job=SECRET), ["ruff check ."]),
    "a token for CI itself": (workflow("pytest", job='env: {T: "${{ secrets.CODECOV_TOKEN }}"}'), ["pytest"]),
    "tests of a deploy": (workflow("pytest tests/test_deploy.py | tee log"), ["pytest tests/test_deploy.py"]),
    "a continued line": (workflow("pytest \\\n  -x"), ["pytest -x"]),
    "a matrix of folders": (
        workflow(
            "{run: go vet ./..., working-directory: '${{ matrix.d }}'}", job="strategy: {matrix: {d: [a, s3, s4]}}"
        )
        | {"a/x": "", "s3/x": "", "s4/x": ""},
        [("go vet ./...", "a"), ("go vet ./...", "s3"), ("go vet ./...", "s4")],
    ),
    "each package's manager": (
        scripts("apps/a", test="jest") | scripts("b", lint="xo") | {"yarn.lock": "", "b/bun.lock": ""},
        [("bun run lint", "b"), ("yarn test", "apps/a")],
    ),
    "hooks that only look": (
        {".pre-commit-config.yaml": "repos: [{hooks: [{id: check-yaml}, {id: mypy}, {id: black, args: [--check]}]}]"},
        ["pre-commit run --all-files"],
    ),
    "a Taskfile": (
        {"Taskfile.yml": "tasks: {lint: {cmds: [go vet ./...]}, test: {deps: [f]}, f: gofmt -w .}"},
        ["task lint"],
    ),
    "poe": ({"pyproject.toml": '[tool.poe.tasks]\nlint = ["a", {cmd = "mypy ."}]\na = "flake8"\n'}, ["poe lint"]),
    "prose": (
        {
            "AGENTS.md": "Don't finish without `mypy src`, and not `pylint src`. Do not run `tox -p`."
            "\n\n```sh\n$ cd a && go vet ./... # quick\nblack .\n```",
            "a/x": "",
        },
        ["mypy src", ("go vet ./...", "a")],
    ),
    "usual tests": (
        {"pyproject.toml": "[tool.pytest]", "uv.lock": "", "go.mod": ""},
        ["uv run pytest -q", "go test ./..."],
    ),
    "bare tests": ({"tests/test_a.py": ""}, ["pytest -q"]),
    "a target before the usual": ({"Makefile": "test: build\n\tcargo test\n", "Cargo.toml": ""}, ["make test"]),
    "tasks in a circle": (scripts(test="npm run a && jest", a="npm test"), ["npm test"]),
}


@pytest.mark.parametrize(("files", "expected"), TAKEN.values(), ids=TAKEN)
def test_what_is_taken(root, files, expected):
    assert found_in(root, files) == expected


def test_it_runs_nothing_and_says_why_one_is_left_out(root, capsys):
    write(root, {"Makefile": "X := $(shell touch ran)\ntest:\n\tpytest '\033[2J'\nlint:\n\truff check --fix\n"})
    before = picture(root)
    _, output, _ = command(capsys, "checks")
    assert "`make test`, from Makefile" in output and "`make lint`, from Makefile: it rewrites files" in output
    assert picture(root) == before


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (WORKFLOW, "on: push\njobs: [", "not valid YAML (line 2"),
        ("package.json", '{"scripts": ', "not valid JSON"),
        ("pyproject.toml", "[tool", "not valid TOML"),
        ("justfile", "#" * 2**21, "larger than 1 MB"),
    ],
    ids=["yaml", "json", "toml", "size"],
)
def test_a_broken_file_is_named_and_the_rest_is_read(root, capsys, name, text, cause):
    write(root, {name: text, "go.mod": ""})
    status, output, errors = command(capsys, "checks", "--json")
    assert (status, json.loads(output)["command"], errors.count("\n")) == (0, "go test ./...", 1)
    assert name in errors and cause in errors


@pytest.mark.parametrize("odd", ["7", "[[a], {b: c}]", "{a: [b]}", "''"])
def test_a_value_of_the_wrong_type_is_passed_over(root, odd):
    keys = "run uses env with if shell working-directory name strategy defaults runs-on script extends rules variables"
    fields = ", ".join(f"{key}: {odd}" for key in keys.split())
    jobs = f"{{a: {odd}, b: {{steps: {odd}}}, c: {{{fields}, steps: [{{{fields}}}, {odd}]}}}}"
    files = {WORKFLOW: f"on: push\nenv: {odd}\njobs: {jobs}", ".gitlab-ci.yml": jobs, "Taskfile.yml": f"tasks: {jobs}"}
    assert found_in(root, files | {".pre-commit-config.yaml": f"repos: [{{hooks: {odd}}}, {odd}]"}) == []


def test_none_found_is_said(root, capsys):
    assert "No checks were found" in command(capsys, "checks")[1]
    assert command(capsys, "checks", "--json")[:2] == (0, "")
