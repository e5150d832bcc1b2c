"""The OpenHands agent server's side of its hooks, as the real program was seen to behave."""

from typing import Any

from ._hook_loop import Call, Heard, HookDriver


class OpenHandsAppDriver(HookDriver):
    adapter = "openhands_app"
    program = "openhands"

    def _fire(self, name: str, call: Call | None = None, **fields: Any) -> Heard:
        if call:
            fields |= {"tool_name": call.tool, "tool_input": call.arguments | {"kind": "Action"}}
        common = {"event_type": name, "session_id": self.session, "working_dir": str(self.stage.workspace)}
        reply = self.hook(common | fields)
        return Heard(reply.get("additionalContext", "") if name == "UserPromptSubmit" else "", reply.get("reason", ""))

    def on_prompt(self, text: str) -> Heard:
        return self._fire("UserPromptSubmit", message=text)

    def before(self, call: Call) -> Heard:
        return self._fire("PreToolUse", call)

    def after(self, call: Call, output: str, error: Exception | None) -> Heard:
        observation = {"content": [{"type": "text", "text": output}], "is_error": bool(error)}
        return self._fire("PostToolUse", call, tool_response=observation)

    def on_answer(self, text: str) -> Heard:
        self._fire("PreToolUse", Call("", "finish", {"message": text}))
        return self._fire("Stop")
