"""Harbor's Agent Trajectory Interchange Format."""

import re
from typing import Any

from ...._model._errors import InputError
from ...._model._event_log import as_text
from .._fields import arguments_of, dig, object_at, objects_at, text_at, visible_text, word
from .._model import Log, Source
from .._outputs import content_output
from .._transcript import Transcript
from .mini_swe_agent import submit

CONTINUED = "continued_trajectory_ref"
_NEWEST_MINOR = 8
_VERSION = re.compile(r"ATIF-v(\d{1,4})\.(\d{1,4})")
_STATED_FOLDER = re.compile(r"working directory(?: is)?: (/[^\s\\\"]+)", re.I)
_PERSONA = re.compile(r"\s*You are\b")


def claims(source: Source) -> bool:
    named = word(source.header, "schema_version").startswith("ATIF")
    return named or ("steps" in source.header and any("step_id" in row.data for row in source.rows))


def read(source: Source) -> Log:
    transcript = Transcript()
    if version := _VERSION.match(word(source.header, "schema_version")):
        if version[1] != "1":
            raise InputError(f"{version[0]} is not a version that this release reads (1.0 to 1.{_NEWEST_MINOR})")
        if int(version[2]) > _NEWEST_MINOR:
            transcript.warnings.append(f"{version[0]} is newer than 1.{_NEWEST_MINOR}; what it adds was ignored")
    if source.header.get("subagent_trajectories"):
        transcript.warnings.append("the trajectories of sub-agents were left out")
    transcript.cwd = _folder(source.header.get("agent"))
    rows = source.rows[1:] if _starts_with_system_prompt(source) else source.rows
    transcript.read(rows, lambda step: _step(transcript, step, last=step is rows[-1].data))
    if source.header.get(CONTINUED):  # the rest of the run is missing
        transcript.retract_answer()
    return transcript.log("ATIF")


def stated_folder(tool_definitions: Any) -> str | None:
    """OpenHands tells the model its folder in a tool's description."""
    match = _STATED_FOLDER.search(as_text(tool_definitions))
    return match[1] if match else None


def _folder(agent: Any) -> str | None:
    listed = dig(agent, "extra", "cwds")
    if isinstance(listed, list) and len(listed) == 1 and isinstance(listed[0], str):
        return listed[0]
    return word(agent, "extra", "cwd") or stated_folder(dig(agent, "tool_definitions"))


def _starts_with_system_prompt(source: Source) -> bool:
    """Some converters give the system prompt the user's role."""
    first = [row.data for row in source.rows[:2]]
    from_user = [step.get("source") for step in first] == ["user", "user"]
    return from_user and bool(_PERSONA.match(visible_text(first[0].get("message"))))


def _step(transcript: Transcript, step: dict[str, Any], *, last: bool) -> None:
    source, text = text_at(step, "source"), visible_text(step.get("message"))
    if source not in ("system", "user", "agent"):
        raise InputError('"source" must be system, user or agent')
    transcript.at(step.get("timestamp"))
    if step.get("is_copied_context") and (transcript.events or source != "user"):
        transcript.restored()
    elif source == "user":
        transcript.user(text)
    elif source == "agent":
        transcript.spend(step.get("metrics"))
        _agent_step(transcript, step, text, last=last)


def _agent_step(transcript: Transcript, step: dict[str, Any], text: str, *, last: bool) -> None:
    calls = objects_at(step, "tool_calls")
    results = objects_at(object_at(step, "observation"), "results")
    transcript.stop_waiting()
    if last and len(calls) == 1 and submit(transcript, word(arguments_of(calls[0].get("arguments")), "command"), text):
        return
    transcript.say(text)
    if results and not calls:
        transcript.retract_answer()  # the harness replied, so the turn went on
        return
    ids = [
        transcript.call(call.get("tool_call_id"), text_at(call, "function_name"), call.get("arguments"))
        for call in calls
    ]
    named = {str(result.get("source_call_id")) for result in results}
    unnamed = [id for id in ids if id not in named]
    if len(results) == 1:
        unnamed = unnamed[-1:]  # one look at the terminal after a batch shows the state after its last call
    positions = iter(unnamed)
    for result in results:
        id = result.get("source_call_id") or next(positions, None)
        transcript.result(id, content_output(result.get("content")))
