"""OpenHands' event logs: the SDK's events, and the actions and observations of the releases before it."""

from typing import Any

from ...._model._vocabulary import Status
from .._fields import dig, integer, object_at, text_at, visible_text, word
from .._model import Log, Source
from .._outputs import Output, with_notes
from .._transcript import Transcript
from .atif import stated_folder

_NOT_TOOLS = {"system", "recall", "change_agent_state", "null", "condensation_request"}
# An early action's tool, with the arguments that it implies.
_TOOLS: dict[str, tuple[str, dict[str, str]]] = {
    "run": ("execute_bash", {}),
    "run_ipython": ("execute_ipython_cell", {}),
    "read": ("str_replace_editor", {"command": "view"}),
    "write": ("str_replace_editor", {"command": "create"}),
    "edit": ("str_replace_editor", {}),
}
# Reasoning, and the harness's own bookkeeping.
_NOT_ARGUMENTS = {"thought", "kind", "blocking", "hidden", "confirmation_state", "security_risk", "impl_source"}


def claims(source: Source) -> bool:
    return any(_is_sdk_event(row.data) or _is_early_event(row.data) for row in source.rows)


def read(source: Source) -> Log:
    transcript = Transcript()
    transcript.cwd = word(source.header, "workspace", "working_dir") or None

    def event(data: dict[str, Any]) -> None:
        transcript.at(data.get("timestamp"))
        (_early_event if _is_early_event(data) else _sdk_event)(transcript, data)

    transcript.read(source.rows, event)
    models = dig(source.header, "stats", "usage_to_metrics")
    for metrics in models.values() if isinstance(models, dict) else ():
        _spend(transcript, metrics, total_of="")
    return transcript.log("OpenHands")


def _is_sdk_event(data: dict[str, Any]) -> bool:
    return "source" in data and word(data, "kind").endswith("Event")


def _is_early_event(data: dict[str, Any]) -> bool:
    return "source" in data and "kind" not in data and bool(word(data, "action") or word(data, "observation"))


def _spend(transcript: Transcript, metrics: Any, total_of: str) -> None:
    tokens = dig(metrics, "accumulated_token_usage")
    totals = (tokens if isinstance(tokens, dict) else {}) | {"cost": dig(metrics, "accumulated_cost")}
    transcript.spend(totals, total_of=total_of)


def _arguments(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in _NOT_ARGUMENTS and value is not None}


def _sdk_event(transcript: Transcript, event: dict[str, Any]) -> None:
    id = event.get("tool_call_id")
    match text_at(event, "kind"):
        case "SystemPromptEvent":
            transcript.cwd = transcript.cwd or stated_folder(event.get("tools"))
        case "MessageEvent":
            _message(transcript, event, visible_text(object_at(event, "llm_message").get("content")))
        case "ActionEvent":
            # `action` is absent when the model's arguments did not validate.
            action = object_at(event, "action")
            arguments = _arguments(action) if action else dig(event, "tool_call", "arguments")
            transcript.call(id, text_at(event, "tool_name"), arguments)
        case "ObservationEvent":
            observation = object_at(event, "observation")
            text = visible_text(observation.get("content") or observation.get("output"))
            transcript.result(id, _output(text, observation, failed=observation.get("is_error") is True))
        case "AgentErrorEvent":
            transcript.result(id, Output(text_at(event, "error"), status="error"))
        case "UserRejectObservation":
            transcript.result(id, Output(text_at(event, "rejection_reason"), status="blocked"))
        case "ConversationErrorEvent":
            transcript.model_error(f"{word(event, 'code')}: {word(event, 'detail')}")
        case "Condensation":
            transcript.restored()


def _message(transcript: Transcript, event: dict[str, Any], text: str) -> None:
    if event.get("source") == "user":
        transcript.user(text)
    elif event.get("source") == "agent":
        transcript.say(text)
    else:
        transcript.accept_answer()  # a hook or a critic sent the answer back


def _output(text: str, details: Any, *, failed: bool) -> Output:
    code = integer(dig(details, "exit_code"))
    code = integer(dig(details, "metadata", "exit_code")) if code is None else code
    if failed and not (code and code > 0):
        return Output(text, status="error")
    status: Status | None = "timeout" if dig(details, "timeout") is True else None
    output = Output(text, code, status, word(details, "metadata", "working_dir") or None)
    return with_notes(output, [word(details, "metadata", "suffix")])


def _early_event(transcript: Transcript, event: dict[str, Any]) -> None:
    if action := word(event, "action"):
        _spend(transcript, event.get("llm_metrics"), total_of="session")
        _early_action(transcript, event, action, object_at(event, "args"))
    elif transcript.awaits(event.get("cause")):
        text, kind = visible_text(event.get("content")), event["observation"]
        output = _output(text, event.get("extras"), failed=kind == "error" or text.startswith("ERROR:"))
        transcript.result(event["cause"], Output(text, status="blocked") if kind == "user_rejected" else output)


def _early_action(transcript: Transcript, event: dict[str, Any], action: str, args: dict[str, Any]) -> None:
    if action == "message":
        _message(transcript, event, word(args, "content") or word(event, "message"))
    elif action == "finish":
        transcript.finish(word(args, "final_thought") or word(args, "outputs", "content") or word(event, "message"))
    elif action == "condensation":
        transcript.restored()
    elif action not in _NOT_TOOLS and event["source"] == "agent":
        tool, implied = _TOOLS.get(action, (action, {}))
        transcript.call(event.get("id"), tool, implied | _arguments(args))
