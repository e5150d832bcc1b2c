"""Reading JUnit XML, which most test runners can write."""

from xml.etree import ElementTree

from .._model._readings import Report
from ._tally import counted

MAX_BYTES = 64 * 2**20


def read_junit(document: bytes) -> Report:
    """The report in a JUnit document. Any other XML, and a broken or oversized file, is not recognised."""
    if len(document) > MAX_BYTES:
        return Report()
    try:
        root = ElementTree.fromstring(document)
    except (ElementTree.ParseError, ValueError, LookupError):  # the last two are for unknown encodings
        return Report()
    if _tag(root) not in ("testsuite", "testsuites"):
        return Report()
    passed, skipped, names = 0, 0, []
    for case in (element for element in root.iter() if _tag(element) == "testcase"):
        children = {_tag(child) for child in case}
        if children & {"failure", "error"}:
            names.append(".".join(filter(None, (case.get("classname"), case.get("name")))))
        elif "skipped" in children or case.get("status") in ("notrun", "disabled"):
            skipped += 1
        else:
            passed += 1
    return counted(passed, len(names), skipped, names)


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]
