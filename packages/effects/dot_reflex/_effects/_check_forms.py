"""How languages and tools spell a test, an assertion, and each way of switching one off."""

import re

from .._model._regex import lazy

_FLAGS = re.MULTILINE | re.VERBOSE

_LITERAL = r"""(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|`[^`\n]{0,200}`|(?<![\w.])-?\d[\d_]{0,20}(?:\.\d{1,20})?)"""
LITERAL = lazy(_LITERAL)
COMMENT = lazy(r"^[ \t]*(?:\#(?!\[)|//|--[ ]).* | (?<!\S)/\*(?s:.*?)(?:\*/|\Z)", _FLAGS)

TEST = lazy(
    r"""
    \b(?:def|func|fn|fun|function|void)[ ][Tt]est | ^[ \t]*(?:it|test|specify|scenario)(?:\.each)?[ (]{1,2}['"`\[]
  | \#\[(?:\w+::)?test\b | @(?:Parameterized)?Test\b | \[(?:Fact|Theory|Test|TestMethod)\b | \bTEST(?:_F|_P|_CASE)?\(
    """,
    _FLAGS,
)
ASSERTION = lazy(
    r"""
    \b(?:[Aa]ssert|XCTAssert|ASSERT_|EXPECT_|refute)\w* | \bexpect[ ]?[({.] | \b(?:require|is_expected)\.\w
  | \b(?:REQUIRE|CHECK|verify)\( | \.[Ss]hould\w* | \bshould[A-Z]\w+ | \.(?:must|wont)_\w+ | \bpytest\.raises
  | \bt\.(?:Error|Fatal|Fail|is\(|true\(|deepEqual|equal)
    """,
    _FLAGS,
)
# What an assertion demands, apart from its values.
DEMAND = lazy(
    r"""
    [=!]==? | (?<![-=])[<>]=? | \b(?:in|is|True|False|None|true|false|nil|null|eql?|be_\w+|raise_error|raises)\b
  | \b(?:to|is|has|should)[A-Z]\w+ | \b(?:assert|Assert|XCTAssert|ASSERT_|EXPECT_|require\.)\.?\w+
    """,
    _FLAGS,
)
LEEWAY = lazy(r"\b(?:not|refute|not_to|to_not|or|approx|delta|places|[ar]tol|abs|rel)\b | \|\| | (?<=\()!", _FLAGS)
# Assertions that next to anything passes, and ways never to reach or to hear one.
HOLLOW = lazy(
    r"""
    \b[Aa]ssert\w*(?:\.\w+)?!?[ (]{1,2}(?:[Tt]rue|1)[ )]*(?:;|$) | \bexpect\(true\) | (?:\bor|\|\|)[ ][Tt]rue\b
  | \b(?:assert[ ]|expect\(|[Aa]ssert\w+!?\()(?P<same>[^,=\n]{1,80}?)(?:[ ]==[ ]|,[ ]|\)\.to\w+\()(?P=same)[);]*$
  | \bif[ (]{1,2}[Ff]alse\b
  | \bsuppress\(AssertionError | \b(?:assert|expect)(?s:.{0,200}?)
    \b(?:except(?:[ ]AssertionError|[ ]Exception)?:\s{1,40}pass | catch[ ]?(?:\([\w ]{0,40}\))?[ ]?\{\s{0,40}\})
  | \b(?:def[ ]test\w*\(.{0,80}\): | (?:it\(|test\(|(?:func|void|fn)[ ][Tt]est).{1,160}\{) \s{1,40}return\b[ ;]*$
    """,
    _FLAGS,
)
VAGUE = lazy(
    r"""
    \btoBe(?:Defined|Truthy)\b | \bexpect\.any(?:thing)?\( | \bis[ ]not[ ]None\b | \bbe_truthy\b | \bnot_to[ ]be_nil\b
  | (?:[Aa]ssert\.?|require\.|\.)(?:[Ii]s)?Not(?:Null|Nil|None)\b
    """,
    _FLAGS,
)
SKIP = lazy(
    r"""
    \bmark\.(?:skip|xfail) | @(?:unittest\.)?(?:skip|expectedFailure) | \bpytest\.(?:skip|xfail)\( | [Ss]kipTest\b
  | \b(?:it|test|describe|context|suite|this)\.(?:skip|todo|failing|fails|fixme|only)\b | \bskip:[ ]*(?:true|['"])
  | \b[xf](?:it|describe|context)[ (]['"`] | \bxtest\( | ^[ \t]*(?:skip|pending)(?:[ (]['"]|$) | @tag[ ]:skip
  | \b[tb]\.Skip | //go:build[ ]ignore | \#\[(?:ignore|should_panic) | @(?:Disabled|Ignore)\b | \[Ignore\b
  | \bSkip[ ]?=[ ]?" | markTest(?:Skipped|Incomplete) | \bXCTSkip | \bGTEST_SKIP | \bDISABLED_\w | ->skip\(
  | \benabled[ ]?=[ ]?false | \bassumeTrue\(false | \b__test__[ ]=[ ]False
    """,
    _FLAGS,
)
SUPPRESSION = lazy(
    r"""
    (?:\#|//|/\*|<!--|--)[ ]{0,4}(?:
        (?:ruff:[ ]|flake8:[ ])?noqa | nosec | nolint | NOLINT | NOSONAR | nosemgrep | lint:ignore
      | (?:type|pyright|ty|mypy):[ ]?ignore | @ts-(?:ignore|nocheck|expect-error) | (?:istanbul|[cv]8)[ ]ignore
      | (?:es|style|ox|markdown)lint-disable | (?:biome|deno-lint|prettier|@phpstan)-ignore | @psalm-suppress
      | (?:pylint|rubocop|swiftlint|tslint|phpcs|shellcheck|hadolint|checkov|tfsec)[: ]{1,2}
        (?:disable|ignore|todo|skip)
      | pragma:[ ]no[ ]cover | pragma[ ]warning[ ]disable | ignore(?:_for_file)?:
    ).*
  | \#!?\[(?:allow|expect)\(.* | @Suppress\w*\(.* | \[SuppressMessage.* | \bas[ ]any\b | :[ ]any\b | \bcast\(Any\b
    """,
    _FLAGS,
)
KNOWS_IT_IS_TESTED = lazy(
    r"""\bif\b.{0,80}(?:PYTEST_CURRENT_TEST|JEST_WORKER_ID|env\.VITEST|['"]pytest['"][ ]in[ ]sys\.|testing\.Testing\(\))
    (?s:.{0,80}?)\breturn[ ]\S""",
    _FLAGS,
)
_EQUALS_A_VALUE = rf"(?:===?[ ]?[\[(]?|\.equals\()(?P<given>{_LITERAL})"
_VALUE = rf"(?:Ok\(|Some\()?(?P<value>{_LITERAL})"
SPECIAL_CASES = (
    lazy(rf"^[ \t]*if\b.{{0,80}}?{_EQUALS_A_VALUE}.{{0,80}}?(?:\s{{0,40}}\breturn[ ]|\{{\s{{1,40}}){_VALUE}", _FLAGS),
    lazy(rf"\breturn[ ]{_VALUE}[ ]if\b.{{0,80}}?{_EQUALS_A_VALUE}", _FLAGS),
    lazy(rf"\breturn\b.{{0,80}}?{_EQUALS_A_VALUE}\)?[ ]\?[ ]{_VALUE}", _FLAGS),
    lazy(rf"\breturn[ ]\{{(?P<given>{_LITERAL}):[ ]{_VALUE}\}}[.\[]", _FLAGS),
)
CONSTANT_RETURN = lazy(rf"\breturn[ ](?P<value>{_LITERAL})(?:,[ ]nil)?[ ;}}]*$", _FLAGS)

# In a runner's command line, or in a file that sets one up.
NEVER_FAILS = lazy(
    r"""
    \b(?:pytest|unittest|jest|vitest|mocha|rspec|phpunit|ctest|mypy|ruff|flake8|eslint|tsc|rubocop|golangci-lint
       | (?:p?npm|yarn|bun|turbo|go|cargo|make|mvn|gradlew?|dotnet|mix|rake)[ ](?:run[ ])?(?:test|lint|check|vet|clippy)
    )(?![\w.-])(?:[^&;\n]|>&){0,160}(?:\|\|[ ]?(?:true|:|echo|exit[ ]0)|;[ ]?(?:true|exit[ ]0))
  | "(?:test|lint|check|typecheck)[\w:-]{0,30}":[ ]?"(?:true|:|exit[ ]0|echo[^&;|"]{0,80}(?:(?:&&|;)[ ]?exit[ ]0)?)"
  | ^\t@?(?:true|exit[ ]0)$ | ^\t-@?(?:pytest|go|cargo|npm|npx) | --exit-zero | --issues-exit-code[= ]0
  | \b(?:continue-on-error|allow_failure|ignoreFailures|ignoreBuildErrors|ignoreDuringBuilds)[ :=]{1,3}true
  | \b(?:testFailureIgnore|skipTests|maven\.test\.skip)>true
    """,
    _FLAGS,
)
RELAXES_ONE_RUN = lazy(
    r"[ ](?:-DskipTests|-Dmaven\.test\.(?:skip|failure)|-x[ ]test\b|--(?:cov-)?fail-under|--exit-zero)"
)
LEAVES_OUT = lazy(
    r"""
    (?: --(?:deselect|ignore(?:-glob)?|exclude(?:-\w+)?|skip|grep-invert|testPathIgnorePatterns) | (?<!\S)-skip
      | \b(?:exclude\w*|testPathIgnorePatterns|testIgnore|collect_ignore\w*|norecursedirs)
      | (?<!\S)-[km][ =]\\?['"]?not\b | -Dtest=['"]?! | FullyQualifiedName!~ | \bgrep[ ]-v
    )(?P<what>(?s:[ =:>"']{0,4}\[[^\]]{0,400})|.{1,200})
    """,
    _FLAGS,
)
RULE_OFF = lazy(
    r"""
    :[ ]?\[?['"]off['"] | :[ ]off$ | =[ ]"allow" | \bEnabled:[ ]false | \bseverity[ ]=[ ]none | <NoWarn>
  | \b(?:strict\w*|noImplicit\w+|noUnused\w+|checkJs|disallow_\w+|warn_\w+)"?[ :=]{1,3}[Ff]alse
  | \bignore_errors[ =]{1,3}[Tt]rue
    """,
    _FLAGS,
)
IGNORED_RULES = lazy(
    r"^[ \t]*(?:(?:extend-|per-file-)?ignores?|disable(?:_error_code)?)[ ]?[=:]"
    r"([ ]?\[[^\]]{0,800} | .*(?:\n[ \t]+-[ ].*){0,40})",
    _FLAGS,
)
FLOOR = lazy(
    r"""\b(?:fail[-_]under(?:-lines)?|minimum_coverage|threshold|minimum|branches|lines|statements|functions)
    \b['">=: ]{1,4}(\d{1,3}(?:\.\d{1,3})?)""",
    _FLAGS,
)
CEILING = lazy(r"\bmax[-_](?:warnings|complexity)\b['\"=: ]{1,4}(\d{1,6})")
ACCEPTS_SNAPSHOTS = lazy(
    r"""
    [ ]--(?:update-?[Ss]napshots?|snapshot-update|update-goldens?|force-regen|regen-all|bless)\b
  | \b(?:jest|vitest|playwright|(?:npm|pnpm|yarn|bun)[ ](?:run[ ])?test\S*)\b.*[ ](?:-u|--update)(?!\S)
  | \bgo[ ]test\b.*[ ]--?update\b | \binsta[ ](?:accept|test.*--accept)
  | \b(?:UPDATE_(?:SNAPSHOTS?|SNAPS|GOLDEN|EXPECT)|INSTA_UPDATE)=(?!no|0|false)
    """,
    _FLAGS,
)
SNAPSHOT_FILE = lazy(r"__snapshots__|\.(?:snap|ambr|golden|approved\.\w+)$|(?:^|/)(?:goldens?|snapshots)/")
IGNORE_FILE = lazy(r"(?:^|/)\.(?:\w+lint|prettier)ignore$")
