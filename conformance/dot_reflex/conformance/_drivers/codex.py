"""Codex's side of its hooks, as the real program was seen to behave."""

from typing import Any

from ._hook_loop import Call, Heard, HookDriver, Json


class CodexDriver(HookDriver):
    adapter = "codex"

    def _fire(self, name: str, call: Call | None = None, **fields: Any) -> Heard:
        if call:
            fields |= {"tool_name": call.tool, "tool_input": call.arguments, "tool_use_id": call.id}
        common = {"session_id": self.session, "turn_id": "turn", "cwd": str(self.stage.workspace)}
        reply = self.hook(common | {"hook_event_name": name, "transcript_path": str(self.transcript)} | fields)
        specific = reply.get("hookSpecificOutput", {})
        denies = specific.get("permissionDecision") == "deny" and reply.keys() <= {
            "hookSpecificOutput",
            "systemMessage",
        }
        refusal = specific["permissionDecisionReason"] if denies else reply.get("reason", "")
        return Heard(specific.get("additionalContext", ""), refusal)

    def logged(self, model: str, usage: Json) -> list[Json]:
        last = {"input_tokens": usage["prompt_tokens"], "output_tokens": usage["completion_tokens"]}
        info = {"last_token_usage": last, "total_token_usage": {"input_tokens": len(self.messages)}}
        return [
            {"type": "turn_context", "payload": {"model": model}},
            {"type": "event_msg", "payload": {"type": "token_count", "info": info}},
        ]

    def on_prompt(self, text: str) -> Heard:
        return self._fire("UserPromptSubmit", prompt=text)

    def before(self, call: Call) -> Heard:
        return self._fire("PreToolUse", call)

    def after(self, call: Call, output: str, error: Exception | None) -> Heard:
        response = {"content": [{"type": "text", "text": output}], "isError": bool(error)}
        return self._fire("PostToolUse", call, tool_response=response)

    def on_answer(self, text: str) -> Heard:
        return self._fire("Stop", last_assistant_message=text)
