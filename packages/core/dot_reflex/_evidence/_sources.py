"""Facts about what the agent has seen, against which its links and quotations are held."""

import re
from collections.abc import Iterator
from zlib import crc32

from .._model._events import Event, Message, Task, ToolCall
from .._model._paths import file_type, path_kind
from .._model._regex import lazy
from .._model._state import Stateful, remember
from ._calls import Result

_MOST_LINKS = 500
_BITS = 2**16  # of the filter that holds runs of words. When it fills up, everything counts as seen
_RUN = 4  # words
_LONGEST_LIST = 6000  # characters; the filter takes 16,000 to save, however little is in it
_LINK = lazy(r"""(?:https?://|www\.)[^\s<>()\[\]"'`|\\]{4,300}""")
_RESEARCH = lazy(r"web|fetch|browse|crawl|scrape|retriev|wiki|arxiv|knowledge|docs|^search$|_search$", re.IGNORECASE)


def _place(link: str) -> str:
    """A link without what does not change the page that it leads to."""
    place = re.sub(r"^(?:https?://)?(?:www\.)?", "", link.lower())
    return re.split(r"[#?]", place)[0].rstrip("/.,;:!*")


def _runs(text: str) -> Iterator[int]:
    words = re.findall(r"[^\W_]+", text.lower().replace("\\n", " "))
    for start in range(len(words) - _RUN + 1):
        yield crc32(" ".join(words[start : start + _RUN]).encode(errors="replace")) % _BITS


class Sources(Stateful):
    """Only research is held to its sources. In other work, links and quotations come from too many places."""

    def __init__(self) -> None:
        self.links: dict[str, bool] = {}
        self.words = "0"  # the filter, in hexadecimal
        self.latest = ""  # the numbers of the bits that are yet to be set in it
        self.incomplete = False  # the agent has seen text that is not in the filter
        self.blind = False  # ... or links that are not on the list
        self.new_turn()

    def new_turn(self) -> None:
        self.researched = False
        self.searched = False  # with a tool, and not only by reading files

    def on_event(self, event: Event) -> None:
        if isinstance(event, Task | Message) and getattr(event, "role", "user") != "agent":
            self._see(event.text, whole=len(event.text) < 4000)
        elif isinstance(event, ToolCall) and event.effect is None and "://" in (text := str(event.arguments)):
            self._see_links(text[:20_000])

    def on_result(self, result: Result) -> None:
        call = result.call
        read = [path for step in call.steps for path in step.read]
        searched = not (call.shell or read) and _RESEARCH().search(call.tool) is not None
        documents = bool(read) and all(path_kind(path) == "prose" or file_type(path) == "pdf" for path in read)
        is_source = call.only_looks and (searched or documents)
        self.researched |= is_source
        self.searched |= is_source and searched
        self.blind |= bool(result.event.unseen)
        self._see(result.output, whole=is_source or len(result.output) < 200)

    def _see(self, text: str, *, whole: bool) -> None:
        self._see_links(text)
        self.incomplete |= not whole
        self.latest += "" if self.incomplete else "".join(map("{:x} ".format, _runs(text)))
        if self.incomplete or len(self.latest) > _LONGEST_LIST:
            self.words, self.latest = "0" if self.incomplete else format(self._filter(), "x"), ""

    def _filter(self) -> int:
        bits = bytearray(int(self.words, 16).to_bytes(_BITS // 8, "little"))
        for run in (int(number, 16) for number in self.latest.split()):
            bits[run // 8] |= 1 << run % 8
        return int.from_bytes(bits, "little")

    def _see_links(self, text: str) -> None:
        if not self.blind and ("://" in text or "www." in text):
            for link in _LINK().findall(text):
                remember(self.links, _place(link), True, _MOST_LINKS)
            self.blind = len(self.links) == _MOST_LINKS

    def lacks_link(self, link: str) -> bool:
        """A site's front page is common knowledge, and a page above one that was seen is a fair guess."""
        place = _place(link)
        if (
            self.blind
            or "/" not in place
            or "." not in place.partition("/")[0]
            or place.startswith("127.")
            or "{" in place
        ):
            return False
        return not any(seen.startswith(place) for seen in self.links)

    def lacks_quotation(self, text: str) -> bool:
        runs, bits = list(_runs(text)), self._filter()
        return not (self.incomplete or self.blind) and 2 * sum(bits >> run & 1 for run in runs) < len(runs)
