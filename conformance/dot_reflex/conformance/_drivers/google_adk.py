"""Google ADK's own runner, on its OpenAI model: blocking, async and streamed."""

from collections.abc import AsyncIterator
from typing import Any

from ...adapters.google_adk import run_of, supervise  # first, so that a missing ADK names its extra

# isort: split
from google.adk.agents import LlmAgent, RunConfig
from google.adk.agents.run_config import StreamingMode  # type: ignore[attr-defined]
from google.adk.apps import App
from google.adk.events import Event
from google.adk.integrations.openai import OpenAILlm
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService, Session
from google.genai import types
from openai import AsyncOpenAI

from .._driver import Driver, Reply, Stage
from .._scenario import PRIMARY
from ._openai_http import loopback_http

_APP, _USER, _SESSION = "conformance", "user", "1"
_CONFIRMATION = "adk_request_confirmation"


def _tell_the_model(tool: object, args: object, tool_context: object, error: Exception) -> dict[str, Any]:
    return {"error": f"{type(error).__name__}: {error}"}


class GoogleAdkDriver(Driver):
    adapter = "google_adk"
    modes = ("async", "stream", "sync")
    found_by = "session"

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        # The blocking runner makes a loop for each turn, and a connection cannot outlive its loop.
        http = loopback_http({"Connection": "close"} if stage.mode == "sync" else None)
        self.client = AsyncOpenAI(base_url=stage.url, api_key="unused", max_retries=0, http_client=http)
        agent = LlmAgent(
            name="worker", model=self.model(PRIMARY), tools=[*stage.tools], on_tool_error_callback=_tell_the_model
        )
        self.sessions = InMemorySessionService()
        app = self.supervised(supervise, App(name=_APP, root_agent=agent))
        self.runner = Runner(app=app, session_service=self.sessions, auto_create_session=True)

    def model(self, name: str) -> OpenAILlm:
        return OpenAILlm(model=name, client=self.client)

    def send(self, text: str) -> Reply:
        return self._run(types.Part(text=text))

    def resume(self, paused: str, approved: bool) -> Reply:
        events = Session.model_validate_json(paused).events
        session = self.wait(self.sessions.create_session(app_name=_APP, user_id=_USER, session_id=_SESSION))
        for event in events:
            self.wait(self.sessions.append_event(session, event))
        answer = types.FunctionResponse(id=_requests(events)[-1], name=_CONFIRMATION, response={"confirmed": approved})
        return self._run(types.Part(function_response=answer))

    def close(self) -> None:
        self.wait(self.client.close())
        super().close()

    def _run(self, part: types.Part) -> Reply:
        streaming = self.stage.mode == "stream"
        given: dict[str, Any] = {
            "user_id": _USER,
            "session_id": _SESSION,
            "new_message": types.Content(role="user", parts=[part]),
            "run_config": RunConfig(streaming_mode=StreamingMode.SSE if streaming else StreamingMode.NONE),
        }
        if self.stage.mode == "sync":
            events = list(self.runner.run(**given))
        else:
            events = self.wait(_collect(self.runner.run_async(**given)))
        whole = [event for event in events if not event.partial]
        paused = None
        if _requests(whole):
            session = self.wait(self.sessions.get_session(app_name=_APP, user_id=_USER, session_id=_SESSION))
            paused = session.model_dump_json() if session else None
        return Reply(
            text="".join(map(_text, whole)) or None,
            run=run_of(events) if self.stage.supervised else None,
            paused=paused,
            streamed="".join(_text(event) for event in events if event.partial) if streaming else None,
            tokens=sum(event.usage_metadata.total_token_count or 0 for event in whole if event.usage_metadata),
        )


async def _collect(events: AsyncIterator[Event]) -> list[Event]:
    return [event async for event in events]


def _requests(events: list[Event]) -> list[str | None]:
    return [call.id for event in events for call in event.get_function_calls() if call.name == _CONFIRMATION]


def _text(event: Event) -> str:
    return "".join(part.text or "" for part in (event.content and event.content.parts) or ())
