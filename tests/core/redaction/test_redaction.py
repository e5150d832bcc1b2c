"""Every credential here is made up, and is put together at run time so that no scanner takes it for a real one."""

import base64
import enum
import json
import random
import re
import string
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dot_reflex._model._errors import InputError
from dot_reflex._redaction._redactor import Redactor

rng = random.Random(0)
PLACEHOLDER = r"\[(secret|email|card):[0-9a-f]{6}\]"


def some(size, alphabet=string.ascii_letters + string.digits):
    return "".join(rng.choices(alphabet, k=size))


def outline(text, redactor=None):
    return re.sub(PLACEHOLDER, r"<\1>", (redactor or Redactor()).text(text))


def pem(label="RSA PRIVATE KEY"):
    return f"-----BEGIN {label}-----\n{base64.encodebytes(rng.randbytes(235)).decode()}-----END {label}-----"


TOKENS = [
    *(
        prefix + some(36)
        for prefix in ("ghp_", "gho_", "ghs_", "hf_", "npm_", "gsk_", "xai-", "sk-", "sk_live_", "r8_")
    ),
    *(f"{prefix}{some(40)}_{some(9)}-{some(50)}" for prefix in ("sk-proj-", "sk-ant-api03-", "pypi-AgE", "ya29.")),
    f"github_pat_{some(22)}_{some(59)}",
    f"glpat-{some(20)}",
    f"AIza{some(20)}-{some(14)}",
    "AKIA" + some(16, string.ascii_uppercase),
    "sk-" + "a" * 48,
    "ghp_" + "x" * 36,
    f"xoxb-{some(12, string.digits)}-{some(12, string.digits)}-{some(24)}",
    f"SG.{some(22)}.{some(43)}",
    f"whsec_{some(30)}+/==",
    f"whsec_{some(7)}+{some(11)}/{some(10)}+L",
    f"eyJ{some(20)}.eyJ{some(60)}.{some(20)}-{some(22)}",
    pem(),
    pem("PRIVATE KEY").replace("\n", "\\n"),
    pem("OPENSSH PRIVATE KEY").replace("\n", "\r\n"),
    pem("PGP PRIVATE KEY BLOCK"),
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:12])
@pytest.mark.parametrize("around", ["{}", "Use {}. Then go on.", "'{}'", "a\\n{}\\n", "\x1b[31m{}\x1b[0m", "密钥{}。"])
def test_a_token_goes_whole(token, around):
    assert outline(around.format(token)) == around.format("<secret>")


def test_a_key_that_was_cut_at_either_end_goes():
    lines = pem().splitlines()
    assert outline("\n".join(lines[:-1]) + "\nand then text") == "<secret>\nand then text"
    assert outline("$ tail key\n" + "\n".join(lines[2:])) == "$ tail key\n<secret>"
    assert outline("".join(f"{number:6}\t{line}\n" for number, line in enumerate(lines[:4], 1))) == "     1\t<secret>\n"


NAMED = [
    "password=«hunter2»",
    "password=«swordfish» user=ann",
    "password: «swordfish»\nuser: ann",
    "password = «swordfish»",
    "password: «Swordfish!»",
    "My password is «hunter22».",
    "export DB_PASSWORD=«p&ss;w0rd#1» && make",
    "POSTGRES_PASSWORD=«mysecretpassword»",
    "PGPASSWORD=«abc» psql",
    "DB_PASSWORD=«-x(9[a»",
    "DB_PASSWORD=«Tr0ub4dor(3x»",
    "DB_PASSWORD=«correct.horse.battery»",
    "A_TOKEN=«abc12345»;rm -r build",
    "A_TOKEN=«abc12345»&&make",
    "DB_PASSWORD_PROD=«letmein»",
    '{"passwordConfirmation": "«abc»"}',
    "SMTP_PASS=«letmein»",
    "GITHUB_TOKEN=«abcdefgh»",
    "STRIPE_KEY=«a8f3k2j4h5g6»",
    "aws_secret_access_key = «wJalr/K7MDENG+bPxRfiCY0123456789abcdefgh»",
    "AWS_SECRET_ACCESS_KEY=«/Jalr/K7MDENG+bPxRfiCY0123456789abcdefgh»",
    '{"api_key": "«two words»", "model": "large"}',
    '{"password":"«a\\"b»"}',
    '{"password": "«;odd start»"}',
    '{"password": "«$ecret9»"}',
    '"{\\"clientSecret\\": \\"«abc»\\"}"',
    '{"name": "DB_PASSWORD", "value": "«abc»"}',
    "- name: DB_PASSWORD\n  value: «hunter2»\n",
    "connect(host='db', passwd='«abc»')",
    'os.environ["OPENAI_API_KEY"] = "«abc»"',
    'password: str = "«abc»"',
    "token: «9f8e7d6c5b4a»",
    "login --password «swordfish» --verbose",
    "login --api-key=«abcdef» --verbose",
    'login --token "«a1b2c3d4e5»"',
    "<password>«abc»</password>",
    "Server=db;Password=«a1b2c3»;Database=shop",
    "AccountName=a;AccountKey=«Zm9vYmFy+/09==»;Suffix=b",
    "//registry.example/:_authToken=«0a1b-2c3d-4e5f»",
    "https://example.com/?access_token=«a1b2c3»&page=2",
    "https://example.com/blob?sv=1&sig=«a1B2%2Fc3D4e5»&sp=r",
    "https://maps.example.com/?q=1&key=«a1B2c3D4e5f6g7h8»",
    "postgres://ann:«p@ss:w0rd»@db.example.com/shop",
    "redis://:«swordfish»@localhost:6379",
    "curl -H 'Authorization: Bearer «abcdef»' localhost",
    "Authorization: Basic «YW5uOnB3»",
    "Authorization: «9f8e7d6c5b4a»",
    "X-Api-Key: «9f8e7d6c»",
    "Cookie: «session=abc; theme=dark»",
    "sent bearer «a1b2c3d4e5f6g7»",
    "curl -s -u ann:«swordfish» localhost",
    "mysql -P3306 -u root -p«swordfish» shop",
    "sshpass -p '«two words»' ssh host",
    "machine example.com login ann password «swordfish»",
    "CREATE USER ann WITH PASSWORD '«swordfish»';",
]


@pytest.mark.parametrize("marked", NAMED)
def test_a_named_secret_goes_and_its_name_stays(marked):
    assert outline(re.sub("[«»]", "", marked)) == re.sub("«.*»", "<secret>", marked)


@pytest.mark.parametrize(
    ("marked", "kind"),
    [
        ("Write to «ann.o'neil+tag@mail.example.co.uk».", "email"),
        ("Author: Ann <«josé@exämple.org»>", "email"),
        ("email='«ann@example.com»'", "email"),
        ("name\\n«ann@example.com»", "email"),
        ("mailto:«ann@163.com»", "email"),
        ("请联系«ann@example.com»谢谢", "email"),
        ("https://example.com/?to=«ann@example.com»&a=1", "email"),
        ("https://example.com/?to=«ann%40example.com»&a=1", "email"),
        ("card «4111111111111111».", "card"),
        ("«4111 1111 1111 1111» 12/29", "card"),
        ("2026 «5555-5555-5555-4444»", "card"),
        ("«3782 822463 10005»", "card"),
        ("1,«6011111111111117»,2", "card"),
        ("a\\n«4242424242424242»", "card"),
    ],
)
def test_personal_data_goes(marked, kind):
    assert outline(re.sub("[«»]", "", marked)) == re.sub("«.*»", f"<{kind}>", marked)


ORDINARY = [
    "git clone git@github.com:org/repo.git && scp a deploy@host.example.com:/srv",
    "npm i left-pad@1.2.3 @types/node@20.1.0-beta.rc react@latest; uses: actions/checkout@v4.1.x",
    "icon@2x.png getty@tty1.service y = x@self.weight\n+@pytest.mark.slow\\n@app.route",
    "max_tokens=100 input_tokens: 123456789 next_page_token=a1b2c3d4e5 pad_token='<pad>' tokenizer=gpt2large1",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 sha256:" + "ab12" * 16,
    "id 123e4567-e89b-12d3-a456-426614174000 at 1700000000000000 or 0.4111111111111111, order 4111111111111112",
    "12 passed, 1 failed in 0.31s\ntests/test_auth.py::test_password PASSED\ntest_token: FAILED\n# pass 12\npass: 100",
    "--- PASS: TestSignatureV4/prefix (0.00s)\nPASS: test_v2_login\ntest_reset_password (tests.Auth) ... ok",
    "def login(user, password: str, token: Token | None = None, api_key=None):",
    'password = request.form["password"]; token = get_token(); self.secret = secret',
    "connect(password=password, api_key=settings.api_key, token=tok)",
    'API_KEY=os.getenv("A") SECRET=config["a"] configure(SECRET_KEY=make_key(), DB_PASSWORD=conf.password)',
    "api_key: The key to use. What if the password is missing?",
    "const apiKey = process.env.API_KEY;\npassword = new_password1\nif password == other: pass",
    'password = input("Password: ") or getpass("Password:", stream)',
    'export TOKEN=$GITHUB_TOKEN PASSWORD="${DB_PASSWORD}" API_KEY=$(cat key) SECRET={{ secrets.A }} api_key=<your key>',
    "cat: /etc/passwd: No such file\nSyntaxError: Unexpected token: identifier\nPWD=/home/ann1/src",
    'primary_key=True, sorted(a, key=len), {"key": "user_12345678"}, CACHE_KEY = "user:{id}"',
    "  --password PASSWORD  the password to use\n  --token  for the API",
    "http://localhost:8000/a task-0123456789abcdef0123 sk-toggleable-label-arrow-2 hf_hub_download(repo)",
    'if line == "-----BEGIN PRIVATE KEY-----" or line == "-----END PRIVATE KEY-----":',
    "The password is required. Set <secret> in the file. Bearer authentication is off.",
]


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_left_alone(text):
    assert outline(text) == text


def test_equal_values_stay_equal_under_one_salt():
    redactor = Redactor(salt="a")
    first, again, other = redactor.text("ann@example.com ann@example.com bob@example.com").split()
    assert first == again != other
    assert Redactor(salt="a").text("ann@example.com") == first != Redactor(salt="b").text("ann@example.com")
    assert redactor.value({"password": "hunter2"})["password"] in redactor.text("password=hunter2")


def test_the_users_patterns():
    assert outline("ACME-12 or 7", Redactor([r"(ACME)-\d+", r"\d*"])) == "<secret> or <secret>"
    with pytest.raises(InputError, match="not a regular expression"):
        Redactor(["("])


def test_secrets_in_the_environment_go_wherever_they_show(monkeypatch, tmp_path):
    redactor = Redactor()
    assert redactor.text("plain-words-1") == "plain-words-1"
    variables = {"A_TOKEN": "plain-words-1", "B_PASSWORD": "postgres", "C_CREDENTIALS": str(tmp_path), "D": "abcd-1234"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert outline("plain-words-1", redactor) == "<secret>"
    assert outline(" ".join(variables.values()), redactor) == f"<secret> postgres {tmp_path} abcd-1234"


def test_values_keep_their_shape():
    value = {
        "headers": {"Authorization": "Bearer abc", "Cookie": "a=b; c=d"},
        "password": 123456,
        "api_keys": ["abc"],
        "argv": ("login", "--password", "abc", "--verbose"),
        "env": [{"name": "DB_PASSWORD", "value": "abc"}],
        "ann@example.com": [4111111111111111, 1.5, None, True],
        "max_tokens": 100,
        "secret": "",
    }
    assert json.loads(re.sub(PLACEHOLDER, r"\1", json.dumps(Redactor().value(value)))) == {
        "headers": {"Authorization": "Bearer secret", "Cookie": "secret"},
        "password": "secret",
        "api_keys": ["secret"],
        "argv": ["login", "--password", "secret", "--verbose"],
        "env": [{"name": "DB_PASSWORD", "value": "secret"}],
        "email": ["card", 1.5, None, True],
        "max_tokens": 100,
        "secret": "",
    }
    assert value["password"] == 123456


def test_any_object_becomes_json():
    class Broken:
        def __str__(self):
            raise RuntimeError

    loop, deep = {}, "ann@example.com"
    loop["self"] = loop
    for _ in range(5000):
        deep = [deep]
    odd = [loop, Broken(), date(2026, 1, 2), {2, 1}, {None: float("inf")}, enum.StrEnum("A", "b").b]
    assert Redactor().value(odd) == [{"self": "[cycle]"}, "<Broken>", "2026-01-02", [1, 2], {"None": "inf"}, "b"]
    assert "@" not in json.dumps(Redactor().value([deep, b"ann@example.com", ValueError("ann@example.com")]))


PARTS = st.sampled_from([*TOKENS[:3], *(re.sub("[«»]", "", text) for text in NAMED), *ORDINARY, "ann@example.com"])
TEXTS = st.lists(PARTS | st.text("\"'=: \n\\@[]\0a1\ud800", max_size=3), max_size=5).map("".join)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(TEXTS, st.sampled_from(["text", "password", "token", "Authorization"]))
def test_redacting_twice_changes_nothing(text, key):
    redactor = Redactor([r"\b[0-9a-f]{6}\b"])  # which also fits inside every placeholder
    once = redactor.value({key: text})
    assert redactor.value(once) == once
