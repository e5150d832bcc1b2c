"""`dot-reflex pending`, `approve` and `deny`: answering a paused run from another process."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from ..._model._errors import InputError
from ..._model._event_log import as_text
from ..._model._settings import Settings
from ..._model._text import quoted
from ..._model._verdicts import Question
from ..._stores._rows import storable
from ..._supervisor import supervisor_with
from .._stored import LabelOption, StoreOption, labels_in, resolve, stores_with_hooks, visible

IdArgument = Annotated[str, typer.Argument(metavar="ID", help="The question's id, or the start of it.")]
ByOption = Annotated[str | None, typer.Option(metavar="NAME", help="Who answers, for the receipts.")]
ReasonOption = Annotated[str | None, typer.Option(metavar="TEXT", help="Why, for the receipts.")]


def pending(
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
    label: LabelOption = None,
    address: StoreOption = None,
) -> None:
    """List the questions that wait for an answer."""
    questions = [question for store in stores_with_hooks(address) for question in store.pending(labels_in(label))]
    if as_json:
        for question in questions:
            print(json.dumps(asdict(question)))
        return
    for question in questions:
        print(_described(question), end="\n\n")
    print("Answer with `dot-reflex approve ID` or `dot-reflex deny ID`." if questions else "Nothing is waiting.")


def approve(id: IdArgument, address: StoreOption = None, by: ByOption = None, reason: ReasonOption = None) -> None:
    """Let a held call run, once."""
    _answer(id, address, by, reason, approved=True)


def deny(id: IdArgument, address: StoreOption = None, by: ByOption = None, reason: ReasonOption = None) -> None:
    """Refuse a held call."""
    _answer(id, address, by, reason, approved=False)


def _described(question: Question) -> str:
    """Nothing is shortened: the harm could be in the part that was left out."""
    lines = [f"{question.id}  (run {question.run})", *(f"  {line}" for line in question.text.split("\n"))]
    if question.tool is not None:
        lines.append(f"  tool: {question.tool}")
    lines += [f"    {name}: {as_text(value)}" for name, value in (question.arguments or {}).items()]
    return "\n".join(map(visible, lines))


def _answer(given: str, address: str | None, by: str | None, reason: str | None, *, approved: bool) -> None:
    stores = stores_with_hooks(address)
    questions = {question.id: question for store in stores for question in store.pending()}
    # The id of a closed question must never be taken for the start of an open one.
    is_closed = any(store.answer_to(given) is not None for store in stores)
    hint = "" if address else ", or name its store with --store"
    name = given if is_closed else resolve(given, questions, "open question", "pending", hint)
    store = next((store for store in stores if store.read_question(storable(name))), stores[0])
    if not supervisor_with(Settings(), store).answer(name, approved, by=by, reason=reason):
        fate = "was already approved" if store.answer_to(name) else "was already denied, or has expired"
        raise InputError(f"question {quoted(name, 80)} {fate}")
    print(
        f"{'Approved' if approved else 'Denied'} {_described(questions[name]) if name in questions else visible(name)}"
    )
