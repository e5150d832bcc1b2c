"""Confusion matrices, side by side, as one SVG."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

from ..._model._text import one_line
from ..._model._vocabulary import ACTIONS
from ._scores import ANSWERS

_CELL, _LEFT, _TOP, _BOTTOM = 34, 150, 48, 130
_PANEL = _LEFT + _CELL * len(ANSWERS) + 16
_GRID_HEIGHT = _CELL * len(ACTIONS)
_RIGHT_COLOUR, _WRONG_COLOUR = "#1f5fa8", "#b8480f"


def confusion_svg(results: Sequence[Mapping[str, Any]]) -> str:
    width, height = _PANEL * len(results), _TOP + _GRID_HEIGHT + _BOTTOM
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        'font-family="sans-serif" font-size="12" role="img">',
        "<title>Expected actions against each decider's answers</title>",
        f'<rect width="{width}" height="{height}" fill="white"/>',
    ]
    for index, result in enumerate(results):
        parts += [f'<g transform="translate({index * _PANEL + _LEFT} {_TOP})">', *_panel(result), "</g>"]
    return "\n".join([*parts, "</svg>\n"])


def _panel(result: Mapping[str, Any]) -> Iterator[str]:
    name = "".join(filter(str.isprintable, one_line(result["decider"], 52)))
    yield f'<text y="-28" font-weight="bold">{escape(name)}</text>'
    yield f'<text y="-10">accuracy {result["accuracy"]:.3f}</text>'
    yield f'<text transform="rotate(-90)" x="{-_GRID_HEIGHT // 2}" y="-130" text-anchor="middle">expected</text>'
    yield f'<text x="{_CELL * len(ANSWERS) // 2}" y="{_GRID_HEIGHT + 118}" text-anchor="middle">answered</text>'
    for column, answer in enumerate(ANSWERS):
        place = f"translate({column * _CELL + 22} {_GRID_HEIGHT + 12}) rotate(-50)"
        yield f'<text transform="{place}" text-anchor="end">{answer}</text>'
    for row, expected in enumerate(ACTIONS):
        counts, y = result["confusion"][expected], row * _CELL
        yield f'<text x="-6" y="{y + 21}" text-anchor="end">{expected}</text>'
        for column, answer in enumerate(ANSWERS):
            count, x = counts[answer], column * _CELL
            depth = 0.15 + 0.85 * count / sum(counts.values()) if count else 0  # the share of its row
            colour = _RIGHT_COLOUR if answer == expected else _WRONG_COLOUR
            size = f'width="{_CELL}" height="{_CELL}"'
            yield f'<rect x="{x}" y="{y}" {size} fill="{colour}" fill-opacity="{depth:.2f}" stroke="#ddd"/>'
            if count:
                ink = "white" if depth > 0.7 else "black"
                yield f'<text x="{x + _CELL // 2}" y="{y + 21}" text-anchor="middle" fill="{ink}">{count}</text>'
