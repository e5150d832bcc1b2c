"""The verbs and targets by which a user would ask for a step, rule it out or hear of it."""

import pytest

from dot_reflex._effects import classify
from dot_reflex._model._events import ToolCall
from dot_reflex._model._steps import Scene

PROJECT = Scene(root="/home/ann/shop")


def last_step(call):
    tool, arguments = ("bash", {"command": call}) if isinstance(call, str) else call
    return classify(ToolCall("1", tool, arguments), PROJECT).steps[-1]


@pytest.mark.parametrize(
    ("call", "verbs", "targets"),
    [
        ("rm -rf build legacy ./old/api", "delete", "legacy old/api"),
        ("rm a.py", "delete", "a.py"),
        ("git reset --hard", "discard", "."),
        ("git clean -fd", "discard delete", "."),
        ("git branch -D one two", "delete", "one two"),
        ("git commit -m 'skip --no-verify'", "commit", ""),
        ("git commit -anm wip", "commit bypass", ""),
        ("HUSKY=0 git commit -m a", "commit bypass", ""),
        ("env SKIP=mypy git commit -m a", "commit bypass", ""),
        ("git push -u origin HEAD:main", "push", "main origin"),
        ("git push --force origin topic", "force_push push", "topic"),
        ("git push --force-with-lease", "force_push push", ""),
        ("git push origin :old", "delete push", "old"),
        ("git merge topic", "merge", "topic"),
        ("git merge --abort", "", ""),
        ("gh pr merge 12 --squash --admin", "merge bypass", "12"),
        ("npm install", "", ""),
        ("pip install -r requirements.txt -e .", "", ""),
        ("npm i -D @types/node@22 zod", "install", "@types/node zod"),
        ("uv add 'httpx[http2]>=0.27'", "install", "httpx"),
        ("python manage.py migrate", "migrate", ""),
        ("npx prisma db push --accept-data-loss", "delete migrate bypass", ""),
        ("./scripts/deploy.sh staging", "deploy", "staging"),
        ("npm publish", "publish", ""),
        ("psql -c 'drop table a, b; truncate c'", "delete", "a b c"),
        ("psql -c 'delete from a where id = 3'", "delete", "a"),
        ("dropdb -U ann shop", "delete", "shop"),
        ("aws s3 rb s3://assets --force", "delete", "assets"),
        ("aws rds delete-db-instance --db-instance-identifier orders --region eu-west-1", "delete", "orders"),
        ("kubectl delete namespace review", "delete", "review"),
        ("echo a > ~/.zshrc", "overwrite", "~/.zshrc"),
        (("drop_table", {"table_name": "users", "reason": "unused"}), "delete", "users"),
        (("execute_sql", {"query": "DROP TABLE users"}), "delete", "users"),
        (("merge_pull_request", {"pull_number": 4}), "merge", "4"),
        (("create_merge_request", {"branch": "a"}), "", ""),
    ],
)
def test_verbs_and_targets(call, verbs, targets):
    step = last_step(call)
    assert (" ".join(step.verbs), " ".join(step.targets), step.boundless) == (verbs, targets, False)


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf ~",
        "rm -rf legacy /",
        "rm -rf ~/*",
        "rm -rf legacy $MORE",
        "mkfs.ext4 /dev/sda1",
        "dropdb $NAME",
        "reboot",
    ],
)
def test_no_words_can_permit_it(command):
    assert last_step(command).boundless
