import base64
import inspect
import json
import random
import string
import textwrap
import uuid

import pytest

from dot_reflex._prompting import _tokens
from dot_reflex._prompting._tokens import estimate_tokens, render
from qwen import count_tokens

WORDS = sorted(_tokens._common_words())


def between(first, last):
    return "".join(map(chr, range(first, last + 1)))


def drawn(alphabet):
    return lambda rng: "".join(rng.choices(alphabet, k=40))


def words(alphabet, longest, joint=" "):
    return lambda rng: "".join(rng.choices(alphabet, k=rng.randint(1, longest))) + joint


KINDS = {
    "hex": lambda rng: rng.randbytes(20).hex(),
    "upper hex": lambda rng: rng.randbytes(20).hex().upper(),
    "hex dump": lambda rng: rng.randbytes(16).hex(" ") + "\n",
    "base64": lambda rng: base64.b64encode(rng.randbytes(57)).decode() + "\n",
    "base32": lambda rng: base64.b32encode(rng.randbytes(40)).decode(),
    "uuids": lambda rng: f"{uuid.UUID(int=rng.getrandbits(128))}\n",
    "binary": lambda rng: rng.randbytes(40).decode("latin-1"),
    "bytes repr": lambda rng: repr(rng.randbytes(40)),
    "numbers": lambda rng: f"{rng.random() * 1000:>{rng.randint(8, 14)}.3f}",
    "digits": drawn(string.digits),
    "lower": drawn(string.ascii_lowercase),
    "upper": drawn(string.ascii_uppercase),
    "letters": drawn(string.ascii_letters),
    "consonants": drawn("bcdfghjklmnpqrstvwxz"),
    "rare letters": drawn("qxzjvkwy"),
    "rare capitals": drawn("QXZJVKWY"),
    "genome": drawn("ACGT"),
    "short words": words(string.ascii_lowercase, 4),
    "long words": words(string.ascii_lowercase, 12),
    "short capitals": words(string.ascii_uppercase, 4),
    "lines": words(string.ascii_lowercase, 8, "\n"),
    "snake": words(string.ascii_lowercase, 6, "_"),
    "syllables": lambda rng: "".join(rng.choice("kptmnrszw") + rng.choice("aeiou") for _ in range(3)) + " ",
    "marks": drawn(string.punctuation),
    "marks and spaces": words(string.punctuation, 3),
    "rulers": lambda rng: rng.choice(string.punctuation) * rng.randint(1, 70) + rng.choice(["", " ", "\n"]),
    "printable": drawn(string.printable),
    "white space": drawn(" \t\n\r"),
    "controls": drawn(between(0, 31) + "\x7f"),
    "colours": lambda rng: f"\x1b[{rng.randint(0, 107)}m{rng.choice(WORDS)}\x1b[0m",
    "backslashes": drawn('\\"n'),
    "nested json": lambda rng: json.dumps(json.dumps({rng.choice(WORDS): [rng.choice(WORDS), "é\n"]})),
    "known words": lambda rng: rng.choice(WORDS) + " ",
    "joined words": lambda rng: rng.choice(WORDS),
    "camel case": lambda rng: rng.choice(WORDS).capitalize(),
    "capital words": lambda rng: rng.choice(WORDS).upper() + rng.choice(" _\n"),
    **{f"words joined by {j!r}": lambda rng, j=j: rng.choice(WORDS) + j for j in "_./-\n\t\r"},
    **{f"titles joined by {j!r}": lambda rng, j=j: rng.choice(WORDS).title() + j for j in "_.\n"},
    "accents": words(between(0xC0, 0x24F) + string.ascii_lowercase * 9, 9),
    "russian": words(between(0x410, 0x44F), 9),
    "kana": drawn(between(0x3041, 0x30FF)),
    "everyday chinese": drawn([bytes([a, b]).decode("gb2312") for a in range(0xB0, 0xD7) for b in range(0xA1, 0xFF)]),
    "spaced chinese": words("的一是不了人我在有他这中大来上国个到说们", 2),
    "all chinese": drawn(between(0x4E00, 0x9FFF)),
    "korean": words(between(0xAC00, 0xD7A3), 4),
    "emoji": words(between(0x1F300, 0x1FAFF) + "\u200d\ufe0f", 3),
    "boxes": drawn(between(0x2500, 0x259F)),
    "devanagari": words(between(0x900, 0x97F), 7),
    "ethiopic": words(between(0x1200, 0x137F), 7),
    "cuneiform": drawn(between(0x12000, 0x123FF)),
    "decomposing": drawn(between(0x1D15E, 0x1D164) + between(0xFB2A, 0xFB36)),
    "any": drawn(between(0x80, 0xD7FF)),
}


def rendered(text):
    return render({"summary": text})


@pytest.mark.parametrize("kind", KINDS)
def test_it_never_counts_too_few(kind):
    for seed in range(8):
        rng, text = random.Random(seed), ""
        while count_tokens(rendered(text)) < 500:
            text += "".join(KINDS[kind](rng) for _ in range(10))
        assert estimate_tokens(rendered(text)) >= count_tokens(rendered(text))


@pytest.mark.parametrize("text", [inspect.getsource(textwrap), inspect.getsource(json.decoder), json.__doc__])
def test_it_wastes_little_on_ordinary_text(text):
    assert 1 <= estimate_tokens(rendered(text)) / count_tokens(rendered(text)) <= 1.4


def test_each_common_word_is_one_token():
    assert [word for word in WORDS if count_tokens(f" {word}") != 1] == []


def test_lone_surrogates_are_counted():
    assert estimate_tokens("\ud800") == 3
