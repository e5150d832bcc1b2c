"""What the runtime's paths are held to: forward passes with no cache, mask or padding."""

from functools import cache
from math import log

import torch

from dot_reflex._model._vocabulary import ACTIONS


def plain_log_probabilities(model, prompt, encode, opening):
    """Each action on its own, up to the token that is its alone."""

    @cache
    @torch.no_grad()
    def logits_of(start):
        return model(torch.tensor([[*prompt, *start]]), use_cache=False, logits_to_keep=len(start) + 1).logits[0]

    replies = [encode(f'{opening}{action}"') for action in ACTIONS]
    scores = []
    for reply in replies:
        sharing = [sum(other[:end] == reply[:end] for other in replies) for end in range(1, len(reply) + 1)]
        first, last = sharing.count(len(ACTIONS)), sharing.index(1)
        logits = logits_of(tuple(reply[:last]))
        scores.append(sum(logits[place].log_softmax(-1)[reply[place]].item() for place in range(first, last + 1)))
    return scores


def raw_log_probabilities(decision):
    return [log(decision["probabilities"][action] * decision["action_mass"]) for action in ACTIONS]
