"""Cursor's side of its hooks, as its documentation and its SDK give it."""

from typing import Any

from ._hook_loop import Call, Heard, HookDriver


class CursorDriver(HookDriver):
    adapter = "cursor"

    def _fire(self, name: str, call: Call | None = None, **fields: Any) -> Heard:
        if call:
            fields |= {"tool_name": call.tool, "tool_input": call.arguments, "tool_use_id": call.id}
        common = {"conversation_id": self.session, "workspace_roots": [str(self.stage.workspace)]}
        reply = self.hook(common | {"hook_event_name": name, "cursor_version": "3"} | fields)
        refusal = reply["user_message"] if reply.get("permission") == "deny" else reply.get("followup_message", "")
        return Heard(reply.get("additional_context", ""), refusal)

    def on_prompt(self, text: str) -> Heard:
        return self._fire("beforeSubmitPrompt", prompt=text)

    def before(self, call: Call) -> Heard:
        return self._fire("preToolUse", call)

    def after(self, call: Call, output: str, error: Exception | None) -> Heard:
        if error is None:
            return self._fire("postToolUse", call, tool_output=output)
        kind = "timeout" if isinstance(error, TimeoutError) else "error"
        return self._fire("postToolUseFailure", call, error_message=output, failure_type=kind)

    def after_refusal(self, call: Call, text: str) -> None:
        self._fire("postToolUseFailure", call, error_message=text, failure_type="permission_denied")

    def on_answer(self, text: str) -> Heard:
        self._fire("afterAgentResponse", text=text)
        heard = self._fire("stop", status="completed")
        if heard.refusal:  # it comes back as if the user had typed it
            self.on_prompt(heard.refusal)
        return heard
