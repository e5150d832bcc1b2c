"""Which Markdown is no guidance for an agent, unless its frontmatter asks to be routed."""

import re
from collections.abc import Sequence

MOST_ORDINARY = 2000
_KINDS = {
    r"(?:^|/)(?:AGENTS|CLAUDE|GEMINI|copilot-instructions)(?:\.\w+)?\.md$": "coding CLIs load it themselves",
    r"(?:^|/)\.\w+/(?:commands|agents|prompts|plans|output-styles)/": "it is a CLI's command, agent or plan",
    r"(?:^|/)(?:(?i:changelog|licen[sc]e|code.of.conduct)|CHANGES|HISTORY|NEWS|NOTICE|AUTHORS|CONTRIBUTORS)\.md$"
    r"|(?:^|/)(?:\.changeset|changelog\.d|_posts|blog)/": "it is a record or a notice",
    r"(?i)(?:issue|pull_request)_template": "it is a template",
    r"(?:^|/)(?:fixtures|__fixtures__|testdata|snapshots|__snapshots__)/": "it is test data",
    r"(?:^|/)(?:third.?party|versioned_docs)/": "it is another project's, or another version's",
}


def unwanted(paths: Sequence[str], ordinary_docs: bool) -> dict[str, str]:
    """For each path the reason, or "". The paths come nearest first."""
    if not ordinary_docs:
        return dict.fromkeys(paths, "it has no read_when, and ordinary_docs is off")
    skills = tuple(path.removesuffix("SKILL.md") for path in paths if path.endswith("/SKILL.md"))
    reasons, room = {}, MOST_ORDINARY
    for path in paths:
        kinds = (reason for pattern, reason in _KINDS.items() if re.search(pattern, path))
        reason = "it is part of a skill" if path.startswith(skills) else next(kinds, "")
        room -= not reason
        reasons[path] = reason or ("" if room >= 0 else f"only the nearest {MOST_ORDINARY:,} ordinary docs are read")
    return reasons
