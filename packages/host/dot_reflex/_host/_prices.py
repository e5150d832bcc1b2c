"""What a model's response cost, by the user's own prices or those that come with genai-prices. Nothing is fetched."""

import json
import os
import sys
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from .._model._settings import Settings
from .._model._state import remember
from .._model._text import quoted
from ._detached import start_detached
from ._folders import state_folder, write_privately

# Each kind of token, and the kind whose price it has if it has none of its own.
KINDS = {
    "input": "input",
    "output": "output",
    "cache_read": "input",
    "cache_write": "input",
    "cache_write_1h": "cache_write",
}
Rates = Mapping[str, list[tuple[float, float]]]  # a kind -> (above this many input tokens, dollars for a million)

_FORMAT = 1
_KEPT_SECONDS = 86_400
_MOST_KEPT = 200
_LOOK_UP_SECONDS = 30
_sent_for: set[str] = set()
_looked_up: dict[str, tuple[float, Rates | None]] = {}


class Spent(NamedTuple):
    """One response. `input` includes the cached tokens, and `cache_write` includes `cache_write_1h`."""

    model: str
    input: float = 0
    output: float = 0
    cache_read: float = 0
    cache_write: float = 0
    cache_write_1h: float = 0


def cost_of(spent: Spent, settings: Settings, reported: float | None = None) -> float | None:
    """In dollars, or None if no price is known. The user's prices outrank a cost that the framework `reported`."""
    rates = _own_rates(spent.model, settings.prices)
    if rates is None and reported:
        return reported
    if (rates := rates or listed_rates(spent.model)) is None:
        return None
    counts = spent._asdict() | {
        "input": spent.input - spent.cache_read - spent.cache_write,
        "cache_write": spent.cache_write - spent.cache_write_1h,
    }
    total: float = sum(max(0, counts[kind]) * _rate(rates, kind, spent.input) for kind in KINDS)
    return total / 1e6


def has_price(model: str, settings: Settings) -> bool:
    return cost_of(Spent(model), settings) is not None


def is_priced_from_memory(model: str, settings: Settings) -> bool:
    """Whether `cost_of` would read no file."""
    return not model or _is_fresh(_looked_up.get(model)) or bool(_own_rates(model, settings.prices))


def has_price_at_hand(model: str, settings: Settings) -> bool:
    """Whether `cost_of` can answer with nothing loaded, if need be by an old price. Another process gets a new one."""
    if not model or _own_rates(model, settings.prices):
        return True
    entry = _read_kept().get(model)
    if not _is_fresh(entry) and model not in _sent_for:
        _sent_for.add(model)
        with suppress(OSError):
            _send_for(model)
    if entry:
        _looked_up[model] = time.time(), entry[1]
    return entry is not None


def _send_for(model: str) -> None:
    """Hooks come faster than a look-up ends, so one is started only if no other was a moment ago."""
    mark = os.path.join(os.path.dirname(_kept_path()), "sent-for")
    if not os.path.exists(mark) or not 0 <= time.time() - os.path.getmtime(mark) < _LOOK_UP_SECONDS:
        write_privately(mark, b"")
        start_detached("_prices", model)


def no_price_for(model: str) -> tuple[str, str]:
    """The fault, and its fix."""
    name = quoted(model, 100) if model else "a model that is not named"
    example = f"prices.{json.dumps(model[:100] or '*')} = {{ input = 3, output = 15 }}"
    return (
        f"limits.cost cannot be enforced, because no price is known for {name}",
        f"set {example}, in dollars for a million tokens",
    )


def priced(usage: Mapping[str, Any], settings: Settings) -> Mapping[str, Any]:
    """An event's usage, with its cost if that can be told."""
    model = usage.get("model")
    counts = (usage.get(f"{kind}_tokens") for kind in KINDS)
    spent = Spent(model if isinstance(model, str) else "", *(n if isinstance(n, int | float) else 0 for n in counts))
    cost = cost_of(spent, settings)
    if cost is None and settings.limits.cost:
        warnings.warn(f"dot-reflex: {'; '.join(no_price_for(spent.model))}", stacklevel=2)
    return {**usage, "cost": cost}


def _rate(rates: Rates, kind: str, input_tokens: float) -> float:
    if kind not in rates:
        return 0 if KINDS[kind] == kind else _rate(rates, KINDS[kind], input_tokens)
    return [price for above, price in rates[kind] if not above or input_tokens > above][-1]


def _own_rates(model: str, prices: Mapping[str, Mapping[str, float]]) -> Rates | None:
    """A name counts with or without its provider, and ahead of any glob."""
    if not prices:
        return None
    names = (model, model.rpartition("/")[2])
    keys = [name for name in names if name in prices]
    keys += [glob for glob in prices if any(fnmatchcase(name, glob) for name in names)]
    return {kind: [(0, price)] for kind, price in prices[keys[0]].items()} if keys else None


def listed_rates(model: str) -> Rates | None:
    """Loading the list takes a second, which no hook can spare, so each answer is kept on disk for a day."""
    if not model:
        return None
    if not ((known := _looked_up.get(model)) and _is_fresh(known)):
        kept = _read_kept()
        if not _is_fresh(kept.get(model)):
            try:
                rates = _look_up(model)
            except Exception:  # a broken install leaves the price unknown, and fails no run
                return None
            kept = {name: entry for name, entry in _read_kept().items() if name != model}
            kept[model] = time.time(), rates
            with suppress(OSError):
                data = {"version": _FORMAT, "models": dict(list(kept.items())[-_MOST_KEPT:])}
                write_privately(_kept_path(), json.dumps(data).encode())
        remember(_looked_up, model, kept[model], _MOST_KEPT)
        return kept[model][1]
    return known[1]


def models_seen_lately() -> list[str]:
    return [model for model, (when, _) in _read_kept().items() if time.time() - when < 7 * _KEPT_SECONDS]


def _is_fresh(entry: tuple[float, Rates | None] | None) -> bool:
    return entry is not None and 0 <= time.time() - entry[0] < _KEPT_SECONDS


def _kept_path() -> str:
    return os.path.join(state_folder(), "prices", "listed.json")


def _read_kept() -> dict[str, tuple[float, Rates | None]]:
    try:
        with open(_kept_path(), "rb") as file:
            data = json.load(file)
        models = data["models"] if data["version"] == _FORMAT else {}
        return {model: (float(when), rates and dict(rates)) for model, (when, rates) in models.items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}


def _look_up(model: str) -> Rates | None:
    from genai_prices import Usage, calc_price

    for provider, name in _readings_of(model):
        with suppress(LookupError, ValueError):
            listed = calc_price(Usage(input_tokens=0, output_tokens=0), name, provider_id=provider).model_price
            prices = {kind: getattr(listed, f"{kind}_mtok", None) for kind in KINDS}
            return {kind: _tiers_of(price) for kind, price in prices.items() if price is not None}
    return None


def _tiers_of(price: Any) -> list[tuple[float, float]]:
    tiers = [(tier.start, float(tier.price)) for tier in getattr(price, "tiers", ())]
    return [(0, float(getattr(price, "base", price))), *tiers]


def _readings_of(model: str) -> Iterator[tuple[str | None, str]]:
    """Frameworks put the provider, and any gateway, before the name."""
    parts = model.split("/")
    for place in range(1, len(parts)):
        yield parts[place - 1], "/".join(parts[place:])
    yield None, parts[-1]
    yield "aws", parts[-1]  # Bedrock's names begin with a region or a maker


if __name__ == "__main__":
    listed_rates(json.load(sys.stdin))
