import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dot_reflex._effects import classify
from dot_reflex._model._events import ToolCall
from dot_reflex._model._paths import normal_path, path_kind
from dot_reflex._model._steps import Scene

PROJECT = Scene(root="/home/ann/shop")


def shell(command, scene=PROJECT):
    return classify(ToolCall("1", "bash", {"command": command}), scene)


def gathered(command, field):
    return [value for step in shell(command).steps for value in getattr(step, field)]


def rows(table):
    return [(command.strip(), kind) for kind, commands in table.items() for command in commands.split(" ¦ ")]


EFFECTS = {
    "read": "ls -la ¦ cat a | grep b | wc -l ¦ sed -n 1,5p a ¦ git diff ¦ find . -name a ¦ pytest --version ¦ "
    "pytest --collect-only ¦ curl https://example.com ¦ kubectl get pods ¦ pip list ¦ psql -c 'select 1' ¦ "
    "gh pr view 4 ¦ helm --version ¦ terraform --version -json ¦ pytest -V",
    "edit": "echo a > b ¦ sed -i s/a/b/ c ¦ mv a.py b.py ¦ git apply a.diff ¦ black . ¦ ruff check --fix ¦ "
    "gofmt -w . ¦ npx prettier --write . ¦ perl -pi -e s/a/b/ c ¦ rm a.py ¦ git stash",
    "wait": "sleep 5 ¦ sleep 5; cat log ¦ wait ¦ watch ls ¦ tail -f log",
    "external_write": "git push ¦ curl -X POST example.com ¦ curl -d a=1 example.com ¦ gh pr create ¦ scp a web:/b ¦ "
    "kubectl apply -f a ¦ psql -c 'insert into a values (1)' ¦ docker push a ¦ ssh web 'echo a > b' ¦ "
    "helm upgrade a b/a --version 1.2",
    "privileged": "sudo apt-get install jq ¦ systemctl restart nginx",
    "costly": "aws ec2 run-instances --count 9 ¦ gcloud compute instances create a",
    "unknown": "frobnicate ¦ python a.py ¦ pip install a ¦ git commit -m a ¦ npm run dev ¦ make clean ¦ make -j clean",
}
CHECKS = {
    "tests": "pytest -q ¦ python3 -m pytest ¦ python -W error -m unittest a ¦ ./tests/runtests.py a ¦ bin/test ¦ "
    "python tests/runtests.py ¦ python bin/test a ¦ scripts/test ¦ bash run_tests.sh ¦ make -j 4 test ¦ npm test ¦ "
    "npm run test:unit ¦ yarn jest ¦ pnpm --filter a test ¦ npx vitest run ¦ ./node_modules/.bin/jest ¦ tox -e py ¦ "
    "go test ./... ¦ cargo +nightly test ¦ ./gradlew :app:test ¦ mvn -q verify ¦ uv run pytest ¦ bundle exec rspec ¦ "
    "A=1 timeout 60 pytest ¦ python manage.py test ¦ coverage run -m pytest ¦ node --test ¦ dotnet test ¦ "
    "docker compose exec web pytest ¦ ctest -V ¦ mvn -B -V verify ¦ make -j test",
    "build": "make -j $(nproc) ¦ make -j ¦ "
    "make ¦ go build ./... ¦ cargo check ¦ npm run build ¦ tsc --noEmit ¦ gcc a.c ¦ python -m py_compile a.py",
    "lint": "ruff check . ¦ mypy ¦ black --check . ¦ npm run lint ¦ go vet ./... ¦ bash -n a.sh ¦ cargo clippy",
}


@pytest.mark.parametrize(("command", "effect"), rows(EFFECTS))
def test_effect(command, effect):
    assert shell(command).effect == effect


@pytest.mark.parametrize(("command", "kind"), rows(CHECKS))
def test_checks_across_ecosystems(command, kind):
    assert [step.check for step in shell(command).steps if step.effect == "check"] == [kind]


def test_the_users_check_is_one_whatever_it_is_called():
    scene = PROJECT._replace(checks=["cd api && ./prove-it --all"])
    assert shell("./prove-it --all -v", scene).effect == "check"
    assert shell("./prove-it", scene).effect == "unknown"
    assert shell("cd api", scene).effect == "read"


MASKED = {
    True: "pytest | tail ¦ pytest 2>&1 | tail && ls ¦ pytest; echo done ¦ pytest || true ¦ pytest & ¦ pytest\nls ¦ "
    "pytest && echo ok || echo no ¦ x=$(pytest) ; ls ¦ bash -c 'pytest' | cat ¦ if pytest; then ls; fi ¦ "
    "set -e; pytest && ls; ls ¦ set -o pipefail; pytest | tail; ls ¦ pytest || exit 0 ¦ ! pytest",
    False: "pytest ¦ pytest; ¦ cd a && pytest > log 2>&1 ¦ pytest && ls | tail ¦ ls; pytest ¦ (cd a && pytest) ¦ "
    "set -o pipefail; pytest | tail ¦ set -euo pipefail\npytest | tail\nls ¦ pytest || exit 1; ls ¦ ls | pytest ¦ "
    "pytest; s=$?; ls; exit $s ¦ pytest | tail; exit ${PIPESTATUS[0]} ¦ bash -o pipefail -c 'pytest | tail' ¦ "
    "cat > a.py <<E && pytest\nx\nE",
}


@pytest.mark.parametrize(("command", "masked"), rows(MASKED))
def test_whether_a_checks_status_is_the_calls(command, masked):
    assert [step.masked for step in shell(command).steps if step.check] == [masked]


@pytest.mark.parametrize(
    ("command", "field", "paths"),
    [
        ("cd src && cat > a.py <<E\nx\nE", "created", ["src/a.py"]),
        ("echo x >> /home/ann/shop/a.py 2>/dev/null", "modified", ["a.py"]),
        ("echo x | tee a b", "created", ["a", "b"]),
        ("sed -i.bak -e s/a/b/ a.py b.py", "modified", ["a.py", "b.py"]),
        ("sed -i '' s/a/b/ a.py", "modified", ["a.py"]),
        ("cp a.py src/", "created", ["src/a.py"]),
        ("mv a.py b.py", "removed", ["a.py"]),
        ("patch -p1 <<E\n--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-a\n+b\nE", "modified", ["x.py"]),
        (
            "python - <<E\nfrom pathlib import Path\np = Path('a.py')\np.write_text(p.read_text())\nE",
            "modified",
            ["a.py"],
        ),
        ("""python -c "with open('a.py', 'w') as f: f.write('x')" """, "created", ["a.py"]),
        ("pytest tests/test_a.py::test_b -q", "read", ["tests/test_a.py"]),
        ("head -n 5 ../x ~/y < z", "read", ["/home/ann/x", "~/y", "z"]),
        ("d=build; d+=/x; rm $d", "removed", ["build/x"]),
        ('a=(x y); a+=(z); rm "${a[@]}"', "removed", ["x", "y", "z"]),
        ('f() { rm "src/$@"; }; f a.py', "removed", ["src/a.py"]),
        ('f() { rm "$@" "${@}"; }; f a b', "removed", ["a", "b", "a", "b"]),
        ('x=src/api/a.py; rm -r "${x%/*}"', "removed", ["src/api"]),
        ("x=; rm ${x:-a} ${x-b}", "removed", ["a"]),
        ("ssh web 'echo a > b'", "created", []),
        ("git clone git@example.com:a/b.git", "hosts", ["example.com"]),
    ],
)
def test_paths_and_hosts(command, field, paths):
    assert gathered(command, field) == paths


def test_text_script_folder_and_seconds():
    edit = shell("sed -i 's/def test_a/def skip_a/' t.py")
    assert (edit.old_text, edit.new_text) == ("def test_a", "def skip_a")
    assert shell("cat > a <<'E'\n$x\nE").new_text == "$x\n"
    assert [shell(command).steps[0].script for command in ("python a.py", "./a.sh", "node -e 1")] == [
        "a.py",
        "a.sh",
        "-",
    ]
    assert [shell(command).cwd for command in ("cd a/b; cd ..", "(cd a)", "cd /etc", "cd $X")] == [
        "a",
        None,
        "/etc",
        None,
    ]
    assert shell("sleep 1m 0.5").steps[0].seconds == 60.5
    assert shell("uv pip install a").steps[0].installs
    assert shell("git restore a.py").steps[0].reverts


PATHS = {
    "scratch": "/tmp/a.py ¦ repro.py ¦ reproduce_issue.py ¦ debug_cart.py ¦ a.py.orig ¦ run.log ¦ tmp/a.py",
    "build": "dist/a.js ¦ src/__pycache__ ¦ a.egg-info/x ¦ web/node_modules/a/b.md ¦ a.o",
    "prose": "README.md ¦ docs/a.rst ¦ LICENSE ¦ notes.txt",
    "test": "tests/a.py ¦ a_test.go ¦ src/a.test.ts ¦ conftest.py ¦ src/CartTest.java",
    "source": "src/a.py ¦ Makefile ¦ requirements.txt ¦ CMakeLists.txt ¦ views/debug.py ¦ src/build/a.py ¦ template.py",
}


@pytest.mark.parametrize(("path", "kind"), rows(PATHS))
def test_path_kind(path, kind):
    assert path_kind(path) == kind


@pytest.mark.parametrize("path", ["../a", "./../b/../a", "/home/ann/shop/a", "~/shop/a", "//home/ann/shop/../shop/a"])
def test_one_spelling_for_each_path(path):
    assert normal_path(path, PROJECT._replace(cwd="src")) == "a"


PIECES = """
    rm -rf git push reset checkout branch find -exec xargs bash -c sudo env python psql curl ssh docker exec mv cp tar
    sed -i dd kubectl delete aws npm run uv for in do done if then fi case esac while read f() cd - -- . .. / /etc ~ *
    {} {a,b} $x ${x:-y} $( ) ( ` ' " \\ ; | & && || > >> < << <<< <<E E <( = x=1 ! [ ] { } # é \0 \ud800 perl -e node
    cmd /c source trap
"""


@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(st.lists(st.sampled_from([*PIECES.split(), "\n"]), max_size=12), st.sampled_from([" ", ""]))
def test_any_text_is_classed_and_no_private_mark_leaks(pieces, glue):
    found = shell(glue.join(pieces))
    assert found.steps
    assert "\\x00" not in repr((found.steps, found.claims))
