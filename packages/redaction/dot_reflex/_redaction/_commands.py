"""Secrets that a command takes under a flag or in a position that does not say so."""

from collections.abc import Iterator

from ._names import is_secret_literal, sensitivity
from ._spans import Span, compiled

# A program, and its flags that take a secret.
_FLAGS = {
    "sshpass": "-p",
    "redis-cli": "-a",
    "valkey-cli": "-a",
    "mongo": "-p",
    "mongosh": "-p",
    "mongodump": "-p",
    "mongorestore": "-p",
    "mongoexport": "-p",
    "mongoimport": "-p",
    "cqlsh": "-p",
    "cypher-shell": "-p",
    "sqlcmd": "-P",
    "bcp": "-P",
    "mosquitto_pub": "-P",
    "mosquitto_sub": "-P",
    "ipmitool": "-P",
    "7z": "-p",
    "7za": "-p",
    "rar": "-p",
    "unrar": "-p",
    "zip": "-P",
    "unzip": "-P",
    "ldapsearch": "-w",
    "ldapadd": "-w",
    "ldapmodify": "-w",
    "ldapdelete": "-w",
    "ldapwhoami": "-w",
    "ssh-keygen": "-N -P",
    "useradd": "-p",
    "usermod": "-p",
    "twine upload": "-p",
    "nuget push": "-k",
    "openssl enc": "-k -K",
    "security add-generic-password": "-w",
    "security add-internet-password": "-w",
    "security unlock-keychain": "-p",
    "security import": "-P",
    "gh secret set": "-b --body",
    "glab variable set": "-v",
    **{
        f"{program} login": "-p"
        for program in ("docker", "podman", "buildah", "skopeo", "registry", "oras", "oc", "az")
    },
    **{f"{program} auth": "-p" for program in ("cf", "crane")},
}
# A command, and which of its positional arguments is a secret.
_POSITIONS = {
    "htpasswd -b": -1,
    "htpasswd -nb": -1,
    "htpasswd -cb": -1,
    "htpasswd -Bb": -1,
    "mosquitto_passwd -b": -1,
    "rabbitmqctl add_user": 1,
    "rabbitmqctl change_password": 1,
    "mc alias set": 3,
    "vault login": 0,
    "vault operator unseal": 0,
    "cargo login": 0,
    "openssl passwd": 0,
    "wpa_passphrase": 1,
    "add-authtoken": 0,
    "nuget setapikey": 0,
    "config pypi-token.pypi": 0,
    "config http-basic.pypi": 1,
    "net user": 1,
    "secret set": 1,
    "secrets set": 1,
    "config set --secret": 1,
}
# A command that names a secret, or a store of them, has its value under one of these.
_VALUE_FLAGS = ("--value", "--body", "--secret-string", "--string-value", "--plaintext", "--from-literal", "-Value")
_READS_A_SECRET = r"""(?x) (?:password|token|secret)-stdin\b | \bpasswd\ --stdin | --with-token
    | \bchpasswd | \bsudo\ -k?S\b | --passphrase-fd
    | \bsecrets?\ (?:create|put|set|versions\ add) | \benv\ add\ \w*(?:KEY|TOKEN|SECRET|PASSWORD)"""
_PIPED = r"""(?x) (?:echo(?:\ -[ne]+)? | printf(?:\ QUOTE?%s(?:\\n)?QUOTE?)?) \ (?P<word>WORD) \ ?\|\ ?
    (?P<reader> [^\n|;&]{1,200}+ )"""
_WORD = r"""(?x: (?: \\"[^"\n]{0,6000}?\\" | "(?:[^"\\\n]|\\.){0,6000}+" | '[^'\n]{0,6000}+'
                | [^\s"'`\\;&|<>()]{1,6000}+ | \\[^\snrt"] ){1,20}+ )"""
_OTHER_CUES = (*_POSITIONS, *_VALUE_FLAGS, "|", "<<<")
_LONGEST_COMMAND = 6000
_MOST_WORDS = 40

Word = tuple[int, int]


def commanded(text: str) -> Iterator[Span]:
    finders = [_flagged] if " -" in text and any(map(text.__contains__, _FLAGS)) else []
    if any(map(text.__contains__, _OTHER_CUES)):
        finders += _positional, _given_as_a_value, _assigned_in_a_store, _piped, _fed
    for start, end in [word for find in finders for word in find(text)]:
        start, end = _unquoted(text, start, end)
        value = text[start:end]
        is_computed = "$(" in value or "`" in value or value.startswith(("-", "file://", "@"))
        is_a_name = compiled(r"[A-Z]+(?:_[A-Z]+)+").fullmatch(value)
        if not (is_computed or is_a_name) and is_secret_literal("sure", "", value):
            yield start, end, "secret"


def _unquoted(text: str, start: int, end: int) -> Word:
    for quote in ('\\"', '"', "'"):
        if end - start >= 2 * len(quote) and text.startswith(quote, start) and text.endswith(quote, start, end):
            return start + len(quote), end - len(quote)
    return start, end


def _uses(text: str, command: str) -> Iterator[list[Word]]:
    """The words that follow each use of `command`, up to the end of that command."""
    start = text.find(command)
    while start >= 0:
        end = start + len(command)
        if not text[start - 1 : start].isalnum() or text.endswith("\\n", 0, start):
            if command[-1].isalpha() and " -" in command:  # more flags may be run together with its own
                end += len(compiled(r"[A-Za-z]{0,4}").findall(text[end : end + 4])[0])
            words = list(_words(text, end))
            end = words[-1][1] if words else end
            yield words
        start = text.find(command, end)


def _words(text: str, start: int) -> Iterator[Word]:
    pattern, limit = compiled(rf"(?:[ \t]|\\\r?\n)++({_WORD})"), start + _LONGEST_COMMAND
    for _ in range(_MOST_WORDS):
        if not (word := pattern.match(text, start, limit)):
            return
        yield word.span(1)
        start = word.end()


def _after_flags(text: str, words: list[Word], flags: list[str]) -> Iterator[Word]:
    for (start, end), following in zip(words, [*words[1:], None], strict=False):
        for flag in flags:
            if not text.startswith(flag, start):
                continue
            rest = start + len(flag)
            if rest == end and following:
                yield following
            elif text.startswith("=", rest):
                yield rest + 1, end
            elif len(flag) == 2 and rest < end and not compiled("[a-z-]+").fullmatch(text, rest, end):
                yield rest, end


def _flagged(text: str) -> Iterator[Word]:
    for program, flags in _FLAGS.items():
        for words in _uses(text, program) if program in text else ():
            found = list(_after_flags(text, words, flags.split()))
            yield from found[:1] if program == "sshpass" else found  # the next -p is the port of ssh


def _positional(text: str) -> Iterator[Word]:
    for command, position in _POSITIONS.items():
        for words in _uses(text, command) if command in text else ():
            plain = [word for word in words if not compiled(r"-|/[a-z]+(?![\w/+])").match(text, word[0])]
            has_flag_with_value = any(text.startswith("--", start) for start, _ in words[:-1])
            # In prose, more words follow.
            is_whole = 0 < len(plain) < 4 if position < 0 else len(plain) == position + 1
            if is_whole and not has_flag_with_value and "=" not in text[plain[0][0] : plain[0][1]].rstrip("="):
                yield plain[position]


def _given_as_a_value(text: str) -> Iterator[Word]:
    for flag in _VALUE_FLAGS:
        if flag not in text:
            continue
        for use in compiled(rf"{flag}[ =]({_WORD})").finditer(text):
            start, end = use.span(1)
            if flag == "--from-literal":
                start, end = _unquoted(text, start, end)
                start = text.find("=", start, end) + 1 or end
            if flag == "--secret-string" or _is_about_a_secret(_command_before(text, use.start()), flag):
                yield start, end


def _is_about_a_secret(command: str, flag: str) -> bool:
    if compiled(r"\bsecrets?[ :](?:set|create|put|add|update|generic)\b|\bSecureString\b|\bkms encrypt\b").search(
        command
    ):
        return True
    names = compiled(r"(?:set|add|create|-[Nn]ame|--key)[ =]QUOTE?([\w./:-]+)").findall(command)
    return flag != "--from-literal" and any(sensitivity(name[-64:]) for name in names)


def _piped(text: str) -> Iterator[Word]:
    if "|" in text and ("echo " in text or "printf " in text):
        for use in compiled(_PIPED.replace("WORD", _WORD)).finditer(text):
            if _reads_a_secret(use["reader"]):
                yield use.span("word")


def _fed(text: str) -> Iterator[Word]:
    for use in compiled(rf"<<< ?({_WORD})").finditer(text) if "<<<" in text else ():
        if _reads_a_secret(_command_before(text, use.start())):
            yield use.span(1)


def _assigned_in_a_store(text: str) -> Iterator[Word]:
    for words in _uses(text, "secrets set") if "secrets set" in text else ():
        for start, end in (_unquoted(text, *word) for word in words):
            if name := compiled(r"\w+=(?!=|\s|$)").match(text, start, end):
                yield name.end(), end


def _command_before(text: str, end: int) -> str:
    before = text[max(end - 300, 0) : end].replace("\\\n", " ")
    return compiled(r"[\n;&|]").split(before)[-1]


def _reads_a_secret(command: str) -> bool:
    return bool(compiled(_READS_A_SECRET).search(command))
