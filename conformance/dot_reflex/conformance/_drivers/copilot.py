"""GitHub Copilot CLI's side of its hooks, as the real program was seen to behave."""

import json
from typing import Any

from ._hook_loop import Call, Heard, HookDriver


class CopilotDriver(HookDriver):
    adapter = "copilot"

    def _fire(self, name: str, call: Call | None = None, **fields: Any) -> Heard:
        if call:
            fields |= {"tool_name": call.tool, "tool_input": call.arguments}
        common = {"session_id": self.session, "cwd": str(self.stage.workspace), "timestamp": "2026-01-01T00:00:00Z"}
        reply = self.hook(common | {"hook_event_name": name} | fields)
        refusal = reply.get("permissionDecisionReason") or reply.get("reason", "")
        return Heard(reply.get("additionalContext", ""), refusal)

    def on_prompt(self, text: str) -> Heard:
        return self._fire("UserPromptSubmit", prompt=text)

    def before(self, call: Call) -> Heard:
        return self._fire("PreToolUse", call)

    def after(self, call: Call, output: str, error: Exception | None) -> Heard:
        if error:
            return self._fire("PostToolUseFailure", call, error=output)
        return self._fire("PostToolUse", call, tool_result={"result_type": "success", "text_result_for_llm": output})

    def on_answer(self, text: str) -> Heard:
        transcript = self.stage.folder / "events.jsonl"
        transcript.write_text(json.dumps({"type": "assistant.message", "data": {"content": text}}))
        heard = self._fire("Stop", transcript_path=str(transcript))
        if heard.refusal:  # it comes back as if the user had typed it
            self.on_prompt(heard.refusal)
        return heard
