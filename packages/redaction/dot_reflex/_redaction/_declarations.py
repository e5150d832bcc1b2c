"""Values that follow a sensitive name at a distance: a default, a typed declaration, or the next word of a command."""

from collections.abc import Iterable, Iterator

from ._names import Name, is_secret_literal, names_in, sensitivity
from ._spans import Span, compiled, is_generated, looks_random

_LOOK = 400
# What may stand between a name and the string that it is given.
_TO_A_STRING = r"""(?xi)
    (?: (?: QUOTE? [)\]}]{1,2} )? \s? (?: \|\|=? | \?\?=? | \?: | or\b | \|\s?default\(? ) \s?  # a fallback
      | QUOTE? (?: \)\s?\{ | \}\s?// ) \s?  # the same in Ruby and Perl
      | QUOTE? [)\]]{0,2} \s{0,40} (?: \.ok\(\) | \) )? \s{0,40} \??\.
            (?: unwrap_or | or_?else | get_?or_?(?:else|default) | (?:with_?)?default | value_or ) \w{0,8}
            \( (?: \|\w{0,8}\|\s? | \(\)\s?[-=]>\s? )?
      | (?: QUOTE (?:,|\s?\{) | :\s?\{ | :(?=\s{0,80}\n) | (?: :\s?[\w\[\]|\ ]{1,30} )? \s?=\s? [\w.]{1,30}\( )
            (?: (?!\n\n) [^(){}]){0,160}? \b (?: default(?:_?value)? | fallback ) \s{0,20} [=:] \s?  # a keyword
      | (?: \[\w{0,20}\] | \??:\s?[&\w][\w.&'\[\]<>|?\ ]{0,30}? | \s(?:as\s)?(?:constant\s)?(?:string|n?varchar2?|text)
            (?:\(\w{1,5}\))? | \s\{\s?get;[\w;\s]{0,20}\} ) \s? (?: :?= | \sdefault ) \s?  # a type
      | \s? (?: <- | [?+]= ) \s?
      | QUOTE? (?: :\s?\w{1,30} )? \s?[=:]\s? (?: new\s )? (?: SecretStr | Secret(?:::new)? | String(?:::from)? | Some
            | \[\]byte | Buffer\.from | ConvertTo-SecureString ) [(\s]
      | QUOTE \s{1,40} (?: type=QUOTE\w{1,20}QUOTE\s )? value=  # an attribute
    ) (?= (?:[bruLN@]|u8)? (?:QUOTE|`) )
"""
_TO_THE_NEXT_ARGUMENT = r"QUOTE?\s?,\s{0,40}"
_IN_A_CALL = r"""(?x) (?P<callee>\w*) (?:<\w+>)? !? \( \s*
    (?: [\w.]+,\s? | QUOTE\w+QUOTE,\s? )? (?:QUOTE|:|(?<=define\()) [\w.:$-]* $"""
_CARRIES_A_VALUE = r"(?i)env|get|set|put|def|fetch|conf|prop|param|header|add|insert|string|lookup|value|const"
# Whatever the syntax, the next string in the statement, unless it is given to another name.
_NEARBY = r"""(?x)
    (?: (?!,\s?QUOTE?(?!unset|default|value)\w+QUOTE?\s?[=:] | \s(?!\S*value)[\w:-]+= | \\n) [^\n;] ){0,60}?
    QUOTE (?P<value> [^\s"'\\]{10,200}+ ) QUOTE"""
# These end in the value itself.
_IN_MARKUP = r"""(?x)
    QUOTE > (?P<element> [^<\n]{1,300}+ ) (?=</)
  | </key> \s{0,40} <string> (?P<plist> [^<\n]{1,300}+ )
  | :\ [|>][+-]? \r?\n [ ]{1,40} (?P<block> \S{1,300}+ ) (?=\r?\n|$)
"""
_IN_AN_EXPANSION = r":[-=]?+(?P<value>[^\s{}$`?+][^\s{}$`]{0,300}+)\}"
_STRING = r"""(?x) (?:[bruLN@]|u8)? (?P<quote>QUOTE|`)
    (?P<value> (?:(?!(?P=quote))[^\n\\]|\\[^"'\n]){1,5000}+ ) (?P=quote)"""

# The words before a name whose value is the next word. After a sure one, even a plain word is a value.
_DECLARER = r"""(?x)
    (?: (?P<sure>
            (?: ^ | \n | \\n | QUOTE | [;&|] ) [\ \t\d+>-]*
            (?: ENV | ARG | [#%]\ ?define | (?i:setenv|setx) | \w+_param | \w+_set_header | set(?=\ [-$]) )
          | \( (?: def\w* | setq ) | \b set (?=\() | -D
          | \b (?: config(?:ure)? | env | vars? | variables? | settings | secrets? | CONFIG ) [\ :] (?: set | SET )
          | \b git\ config | \b launchctl\ setenv | \b defaults\ write\ \S+ )
      | \b (?i: set | put | add | config | define ) )
    (?: \ --?[\w-]+(?:=\S+)? )* [\ \t(]+ QUOTE? [\w./:$@*-]* $
"""
_AT_LINE_START = r"(?:^|\n|\\n)[ \t]*[@\w.]*$"
_NEXT_WORD = r"""(?x) (?:QUOTE|\*)? [ \t]{1,40}+ (?: (?P<quote>QUOTE) (?P<quoted> [^"'\n\\]{1,5000}+ ) (?P=quote)
                                         | (?P<bare> [^\s"'`\\;&|<>()=:-] [^\s"'`\\;&|<>()]{2,5000}+ ) )
    (?= [ \t]*+ (?: $ | [\r\n;&|)>\#"'`] | \\[nr"] | --?\w | CACHE\b | /[mM]\b | \d> ) )
"""


def declared(text: str, lower: str, cues: Iterable[str]) -> Iterator[Span]:
    for name in names_in(text, lower, cues):
        before = text[max(name.start - 100, 0) : name.start]
        for find in (_string_after, _next_argument, _in_markup, _next_word, _generated_nearby):
            if (span := find(text, name, before)) and _is_value(name, text[span[0] : min(span[1], span[0] + 200)]):
                yield *span, "secret"
                break


def _is_value(name: Name, value: str) -> bool:
    """Not a flag, a path, a command's output, or the name of another variable."""
    if compiled(r"--?[A-Za-z-]+$|[~.]{0,2}/[\w.]+(?:/|$)|[A-Z]+(?:_[A-Z]+)+$").match(value) or "$(" in value:
        return False
    return is_secret_literal(name.level, name.text, value)


def _string_at(text: str, start: int) -> tuple[int, int] | None:
    """A default with spaces in it is nearly always a label or a message."""
    string = compiled(_STRING).match(text, start)
    if string is None or (" " in string["value"] and not looks_random(string["value"][:200])):
        return None
    return string.span("value")


def _string_after(text: str, name: Name, before: str) -> tuple[int, int] | None:
    if compiled(r"\$\{[\w.-]*$").search(before[-40:]):
        expansion = compiled(_IN_AN_EXPANSION).match(text, name.end) if text.startswith(":", name.end) else None
        is_slice = expansion and compiled(r"[\d:-]+").fullmatch(expansion["value"])
        return expansion.span("value") if expansion and not is_slice else None
    between = compiled(_TO_A_STRING).match(text, name.end, name.end + _LOOK)
    return _string_at(text, between.end()) if between else None


def _next_argument(text: str, name: Name, before: str) -> tuple[int, int] | None:
    between = compiled(_TO_THE_NEXT_ARGUMENT).match(text, name.end)
    span = _string_at(text, between.end()) if between else None
    call = compiled(_IN_A_CALL).search(before) if span else None
    if not (span and call and call["callee"]):
        return None
    value = text[span[0] : span[1]][:200]
    if value.isalpha() and sensitivity(value) and not name.text.isupper():  # `get("auth", "password")`
        return None
    return span if compiled(_CARRIES_A_VALUE).search(call["callee"]) or name.text.isupper() else None


def _in_markup(text: str, name: Name, before: str) -> tuple[int, int] | None:
    found = compiled(_IN_MARKUP).match(text, name.end)
    if found is None or found.lastgroup is None:
        return None
    if found.lastgroup == "element":  # but not the label of a field, or its translation
        is_named = compiled(r"\b(?:name|key)=QUOTE[\w.]*$").search(before)
        if not (is_named and looks_random(found["element"]) and " " not in found["element"]):
            return None
    return found.span(found.lastgroup)


def _next_word(text: str, name: Name, before: str) -> tuple[int, int] | None:
    word = compiled(_NEXT_WORD).match(text, name.end)
    if word is None:
        return None
    group = "quoted" if word["quoted"] else "bare"
    value = word[group][:200]
    is_prose = compiled(r"[*&]?[A-Za-z_-]+[.,:!?]?|[\d.]{1,5}").fullmatch(value) and not looks_random(value)
    if name.text.startswith("-"):  # a flag with one dash, as Java's and Go's programs have
        is_flag = not name.text.startswith("--") and before.endswith(" ")
        return word.span(group) if is_flag and not value.isupper() else None
    if declarer := compiled(_DECLARER).search(before):
        is_declared = declarer["sure"] or group == "quoted" or not is_prose
    elif is_generated(value) and not value.islower():
        is_declared = True
    else:  # a directive of a configuration file
        is_literal = " " not in value if group == "quoted" else not is_prose and value.isascii() and "[" not in value
        is_declared = is_literal and not name.text[0].isupper() and compiled(_AT_LINE_START).search(before)
    return word.span(group) if is_declared else None


def _generated_nearby(text: str, name: Name, before: str) -> tuple[int, int] | None:
    found = compiled(_NEARBY).match(text, name.end, name.end + _LOOK) if name.level == "sure" else None
    return found.span("value") if found and is_generated(found["value"]) else None
