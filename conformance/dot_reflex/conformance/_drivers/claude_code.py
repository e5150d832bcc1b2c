"""Claude Code's side of its hooks, as the real program was seen to behave."""

from typing import Any

from ._hook_loop import Call, Heard, HookDriver, Json


def _named(call: Call) -> Json:
    return {"tool_name": call.tool, "tool_input": call.arguments, "tool_use_id": call.id}


class ClaudeCodeDriver(HookDriver):
    adapter = "claude_code"

    def _fire(self, name: str, **fields: Any) -> Heard:
        common = {"session_id": self.session, "cwd": str(self.stage.workspace), "hook_event_name": name}
        common["transcript_path"] = str(self.transcript)
        reply = self.hook(common | {"permission_mode": "default" if self.has_person else "dontAsk"} | fields)
        specific = reply.get("hookSpecificOutput", {})
        decision = specific.get("permissionDecision")
        refusal = specific["permissionDecisionReason"] if decision == "deny" else reply.get("reason", "")
        halts = reply.get("continue") is False and name != "PostToolUseFailure"
        return Heard(
            specific.get("additionalContext", ""), refusal, decision == "ask", reply["stopReason"] if halts else ""
        )

    def logged(self, model: str, usage: Json) -> list[Json]:
        counts = {"input_tokens": usage["prompt_tokens"], "output_tokens": usage["completion_tokens"]}
        return [{"type": "assistant", "message": {"id": f"msg_{len(self.messages)}", "model": model, "usage": counts}}]

    def on_prompt(self, text: str) -> Heard:
        return self._fire("UserPromptSubmit", prompt=text)

    def before(self, call: Call) -> Heard:
        return self._fire("PreToolUse", **_named(call))

    def after(self, call: Call, output: str, error: Exception | None) -> Heard:
        if error:
            return self._fire("PostToolUseFailure", **_named(call), error=output)
        return self._fire("PostToolUse", **_named(call), tool_response=[{"type": "text", "text": output}])

    def after_batch(self, batch: list[tuple[Call, str]]) -> Heard:
        return self._fire("PostToolBatch", tool_calls=[_named(call) | {"tool_response": text} for call, text in batch])

    def on_answer(self, text: str) -> Heard:
        return self._fire("Stop", last_assistant_message=text)
