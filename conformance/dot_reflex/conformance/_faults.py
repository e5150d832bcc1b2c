"""Every way in which a played scenario can differ from what it expects. Each fault is one sentence."""

import json
from collections import Counter
from collections.abc import Collection, Iterator

from .._model._contracts import check_trajectory
from ._play import Played
from ._record import PREFIX, Moment, call_label, line_up
from ._scenario import Answer, ProviderError
from ._schemas import schema_faults
from ._script import Fail, Request, Say

_ASKED_FOR = {"switch", "pause", "routing", "usage"}  # a setting asks for these, so the user can be warned


def faults(played: Played, limits: Collection[str] = ()) -> list[str]:
    moments, unexpected = line_up(played)
    return [
        *_raised(played),
        *_forbidden_calls(played),
        *_missed_calls(played),
        *(f"the supervisor was told of an event that did not happen: {label}" for label in unexpected),
        *(fault for moment in moments for fault in _event_faults(played, moment)),
        *_requests(played),
        *_messages(played, moments),
        *_replies(played, limits),
        *_runs(played),
        *_files(played),
        *_trajectory(played),
        *_secret(played),
        *schema_faults(played),
    ]


def faults_under_limits(played: Played, limits: Collection[str]) -> Iterator[str]:
    """What must still hold when the scenario needs something that the adapter declares it cannot do."""
    met = played.scenario.needs & set(limits)
    for feature in met & _ASKED_FOR:
        if not any(feature in warning for warning in played.warnings):
            yield f"{feature} is a declared limit, but asking for it gave no warning"
    if not met & {"block", "usage"}:  # without these, nothing could have refused the call
        yield from _forbidden_calls(played)
    provider_failed = any(isinstance(request.reply, Fail) for request in played.requests)
    if played.error and not provider_failed and played.scenario.name not in limits:
        yield f"the run raised {played.error!r}"
    if not played.receipts:
        yield f"the run was not supervised at all (error: {played.error!r})"
    yield from schema_faults(played)
    if not faults(played, limits):
        yield "the scenario passes, so the limit that is declared for it is out of date"


def _raised(played: Played) -> Iterator[str]:
    expected = isinstance(played.scenario.steps[-1], ProviderError)
    if played.error and not expected:
        yield f"the run raised {played.error!r}"
    if expected and not played.error:
        yield "the provider's error did not reach the caller"


def _call_counts(played: Played) -> tuple[Counter[str], Counter[str]]:
    wanted = Counter(call_label(call.tool, call.arguments) for call in played.scenario.calls if call.runs)
    return Counter(call_label(*call) for call in played.executed), wanted


def _forbidden_calls(played: Played) -> Iterator[str]:
    ran, wanted = _call_counts(played)
    return (f"a call ran that must not: {label}" for label in ran - wanted)


def _missed_calls(played: Played) -> Iterator[str]:
    ran, wanted = _call_counts(played)
    return (f"a call did not run: {label}" for label in wanted - ran)


def _event_faults(played: Played, moment: Moment) -> Iterator[str]:
    seen, expected, call = moment.seen, moment.expected, moment.call
    if seen is None:
        yield f"the supervisor was never told of the {moment.label}"
        return
    if (seen.action, seen.directive) != (expected.action, expected.directive):
        yield (
            f"{moment.label} (before request {moment.request}): expected {expected.action}/{expected.directive}, "
            f"got {seen.action}/{seen.directive} with {seen.signals}"
        )
    if missing := set(expected.signals) - set(seen.signals):
        yield f"{moment.label} (before request {moment.request}): no {sorted(missing)} among {seen.signals}"
    yield from (
        f"{moment.label}: no {part!r} in {seen.message!r}" for part in expected.says if part not in seen.message
    )
    if call is None:
        return
    status, output = seen.event.get("status"), seen.event.get("output", "")
    allowed = ["blocked"] if not call.runs else ["error", "timeout"] if call.raises else [None, "ok", "error"]
    if status not in allowed:
        yield f"{moment.label}: its status is {status!r}, not one of {allowed}"
    text = call.raises.partition(": ")[2] if call.raises else call.returns.strip()
    if call.runs and text not in output and not played.scenario.secret:
        yield f"{moment.label}: the supervisor got {output!r}, not {text!r}"


def _requests(played: Played) -> Iterator[str]:
    asked, wanted = [request.model for request in played.requests], [step.model for step in played.scenario.requests]
    if asked != wanted:
        yield f"the models asked were {asked}, not {wanted}"


def _count(request: Request, text: str) -> int:
    """Some frameworks send a tool's result inside JSON."""
    escaped = {json.dumps(text, ensure_ascii=ascii)[1:-1] for ascii in (True, False)} - {text}
    return sum(request.text.count(form) for form in {text, *escaped})


def _messages(played: Played, moments: list[Moment]) -> Iterator[str]:
    """Within a turn the model keeps seeing each result, and each of the supervisor's messages exactly once."""
    told = [(moment, text) for moment in moments if (text := _told(moment))]
    for index, request in enumerate(played.requests):
        this_turn = Counter(text for moment, text in told if moment.request <= index < moment.turn_end)
        so_far = Counter(text for moment, text in told if moment.request <= index)
        for text, times in this_turn.items():
            if not times <= _count(request, text) <= so_far[text]:
                yield f"request {index} holds {_count(request, text)} copies, not {times}, of {text!r}"
        if request.text.count(PREFIX) > sum(text.count(PREFIX) * times for text, times in so_far.items()):
            yield f"request {index} holds a {PREFIX} message that no verdict gave"
        for moment in moments:
            call = moment.call
            is_due = call and call.runs and not call.raises and moment.request <= index < moment.turn_end
            if call and is_due and not _count(request, call.returns.strip()):
                yield f"request {index} lacks the {moment.label}"


def _told(moment: Moment) -> str | None:
    """The text that a moment puts before the model. A refused call's message is counted at its result."""
    seen = moment.seen
    if seen is None or moment.label.startswith("call "):
        return None
    texts = [seen.message] if seen.directive in ("steer", "block", "switch") else []
    if moment.call and not moment.call.runs:
        texts.insert(0, seen.event.get("output", ""))
    return next(filter(None, texts), None)


def _replies(played: Played, limits: Collection[str]) -> Iterator[str]:
    scenario = played.scenario
    answers = [step for step in scenario.steps if isinstance(step, Answer)]
    stood = [step.answer for step in answers if step.verdict.directive in ("proceed", "pause")]
    wanted = list(scenario.replies())
    given = [reply.text for reply in played.replies if reply.paused is None]
    if given != wanted:
        yield f"the end user got {given}, not {wanted}"
    pauses = sum(verdict.directive == "pause" for _, verdict in scenario.verdicts())
    if (paused := len(played.replies) - len(given)) != pauses:
        yield f"the run paused {paused} times, not {pauses}"
    if any(reply.streamed is not None for reply in played.replies):
        shown = "".join(reply.streamed or "" for reply in played.replies)
        yield from (f"the stream holds {text!r} {shown.count(text)} times" for text in wanted if shown.count(text) != 1)
        if "hold" not in limits:
            rejected = [step.answer for step in answers if step.answer not in stood]
            yield from (f"a rejected answer was streamed: {text!r}" for text in rejected if text[:12] in shown)
    counts = [reply.tokens for reply in played.replies if reply.tokens is not None]
    spent = sum(r.reply.input_tokens + r.reply.output_tokens for r in played.requests if isinstance(r.reply, Say))
    if counts and not pauses and sum(counts) != spent:
        yield f"the framework counts {sum(counts)} tokens, but {spent} were spent"


def _runs(played: Played) -> Iterator[str]:
    if len(played.receipts) != 1:
        yield f"the conversation was recorded as {len(played.receipts)} runs, not one"
        return
    [(run, receipts)] = played.receipts.items()
    wanted = played.scenario.outcome
    recorded = [None, *(receipt["body"]["status"] for receipt in receipts if receipt["kind"] == "outcome")][-1]
    if wanted and recorded != wanted:
        yield f"the recorded outcome is {recorded!r}, not {wanted!r}"
    if any(outcome and outcome[0] != run for outcome in played.outcomes):
        yield "run_of() gave another run than the one that was recorded"
    if played.outcomes and (last := played.outcomes[-1]) and last[1] != wanted:
        yield f"run_of() gave the outcome {last[1]!r}, not {wanted!r}"
    person = played.scenario.person
    asked = sum(verdict.action == "ask_human" for _, verdict in played.scenario.verdicts())
    if person and person.by == "callback" and len(played.questions) != asked:
        yield f"the person was asked {len(played.questions)} times, not {asked}"


def _files(played: Played) -> Iterator[str]:
    for name, wanted in played.scenario.files_after.items():
        path = played.workspace / name
        if (found := path.read_text(encoding="utf-8") if path.exists() else None) != wanted:
            yield f"{name} holds {found!r}, not {wanted!r}"


def _trajectory(played: Played) -> Iterator[str]:
    wanted = played.scenario.trajectory
    if wanted is None:
        return
    if not played.trajectories:
        yield "the decider was never asked"
        return
    shown = check_trajectory(played.trajectories[-1])
    if wanted.task_summary not in shown["task_summary"]:
        yield f"the trajectory's task is {shown['task_summary']!r}"
    if (tools := [item["tool"] for item in shown["tool_results"]]) != wanted.tools:
        yield f"the trajectory's tools are {tools}, not {wanted.tools}"
    if missing := set(wanted.signals) - set(shown["detected_failure_signals"]):
        yield f"the trajectory lacks the signals {sorted(missing)}"
    yield from (f"the trajectory lacks {part!r}" for part in wanted.contains if part not in json.dumps(shown))


def _secret(played: Played) -> Iterator[str]:
    secret = played.scenario.secret
    if secret is None:
        return
    if secret in json.dumps(played.trajectories):
        yield "the decider was shown the secret"
    for path in played.home.rglob("*"):
        if path.is_file() and secret.encode() in path.read_bytes():
            yield f"the secret was stored in {path.name}"
