"""Gemini CLI's side of its hooks, as the real program was seen to behave."""

from typing import Any

from ._hook_loop import Call, Heard, HookDriver, Json


class GeminiDriver(HookDriver):
    adapter = "gemini"

    def _fire(self, name: str, call: Call | None = None, **fields: Any) -> Heard:
        if call:
            fields |= {"tool_name": call.tool, "tool_input": call.arguments}
        common = {"session_id": self.session, "cwd": str(self.stage.workspace), "timestamp": "2026-01-01T00:00:00Z"}
        reply = self.hook(common | {"hook_event_name": name, "transcript_path": str(self.transcript)} | fields)
        context, halt = reply.get("hookSpecificOutput", {}).get("additionalContext", ""), reply.get("stopReason", "")
        return Heard(context, reply.get("reason") or (halt if name == "BeforeTool" else ""), halt=halt)

    def logged(self, model: str, usage: Json) -> list[Json]:
        tokens = {"input": usage["prompt_tokens"], "output": usage["completion_tokens"]}
        return [{"type": "gemini", "id": str(len(self.messages)), "model": model, "tokens": tokens}]

    def on_prompt(self, text: str) -> Heard:
        return self._fire("BeforeAgent", prompt=text)

    def before(self, call: Call) -> Heard:
        return self._fire("BeforeTool", call)

    def after(self, call: Call, output: str, error: Exception | None) -> Heard:
        failure = {"error": {"message": output}} if error else {}
        return self._fire("AfterTool", call, tool_response={"llmContent": output} | failure)

    def on_answer(self, text: str) -> Heard:
        heard = self._fire("AfterAgent", prompt_response=text)
        if heard.refusal:  # it comes back as if the user had typed it
            self.on_prompt(heard.refusal)
        return heard
