"""What a description says that an entry is for, and what it says that it is not for."""

import re

from ._entries import Entry

_EXCLUSION = (
    r"(?i)\b(?:(?:do not|don['’]?t|never|avoid|(?:should|must) not be|not to be) "
    r"(?:us(?:e|ed|ing)|trigger(?:ed)?|invoked?|read|activated?)(?: (?:this|it)(?: skill| doc)?)?"
    r"|not (?:intended |meant |designed |suitable |used )?(?=for\b)"
    r"|(?:does not|doesn['’]?t) (?:apply|cover|handle)|skip (?:this )?(?=when\b|if\b|for\b)|when not to use)\b"
)
_SENTENCE_END = r"(?<=[.!?])\s+(?=[A-Z])"
# An exclusion may be a list, or wrapped over lines, so a line's end does not end it.
_EXCLUSION_END = rf"{_SENTENCE_END}|\n\s*\n|(?i:[;.\n]\s*(?=(?:use|trigger|invoke)\b))"
_ITEM_END = r"[,;\n]|\s(?:or|nor)\s"
_LEAD_IN = r"(?i)^(?:(?:for|when|if|on|to|with)\b|[ :*-])+"
_QUALIFIED = r"(?i)\b(?:non|no|not|without|only|except|unless)\b"  # shared words cannot show that such a case is met
_ASIDE = r"\([^()]*\)|(?:(?<=\S) [-–—]+ |—|\b(?:use|see|prefer)\s)[^,;\n]*"  # as in "(use the other skill)"


def _parts(entry: Entry) -> tuple[list[str], list[str]]:
    wanted, unwanted = [], []
    for text in (entry.about, *entry.when):
        while text:
            before, *after = re.split(_EXCLUSION, text, maxsplit=1)
            wanted.append(before)
            clause, text, *_ = (*re.split(_EXCLUSION_END, "".join(after), maxsplit=1), "")
            unwanted.append(re.sub(_EXCLUSION, ",", clause))
    return wanted, unwanted


def purpose(entry: Entry) -> list[str]:
    """The sentences that say what an entry is for."""
    sentences = (sentence for text in _parts(entry)[0] for sentence in re.split(rf"{_SENTENCE_END}|\n", text))
    return [kept for sentence in sentences if (kept := sentence.strip())]


def exclusions(entry: Entry) -> list[str]:
    """Each thing that it is not for."""
    items = (item for clause in _parts(entry)[1] for item in re.split(_ITEM_END, re.sub(_ASIDE, " ", clause)))
    tidy = (re.sub(_LEAD_IN, "", " ".join(item.split())).strip(" .") for item in items)
    return [item for item in tidy if item and not re.search(_QUALIFIED, item)]
