"""The ten actions' tokens as a tree, so that one forward pass scores them all in any vocabulary."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from .._model._vocabulary import ACTIONS, Action

Tokens = tuple[int, ...]


class ActionTree(NamedTuple):
    stem: Tokens  # what every reply starts with
    forks: list[Tokens]  # starts that several actions share after the stem, parents first; "stop" alone for Qwen
    paths: dict[Action, Tokens]  # after the stem, up to the token that tells an action from all the others


def shared_length(*sequences: Sequence[int]) -> int:
    return sum(1 for _ in takewhile(lambda tokens: len(set(tokens)) == 1, zip(*sequences, strict=False)))


def action_tree(opening: str, encode: Callable[[str], list[int]]) -> ActionTree:
    replies = {action: tuple(encode(f'{opening}{action}"')) for action in ACTIONS}
    stem = shared_length(*replies.values())
    paths = {}
    for action, reply in replies.items():
        shared = max(shared_length(reply, other) for name, other in replies.items() if name != action)
        paths[action] = reply[stem : shared + 1]
    forks = sorted({path[:depth] for path in paths.values() for depth in range(1, len(path))})
    return ActionTree(replies[ACTIONS[0]][:stem], forks, paths)
