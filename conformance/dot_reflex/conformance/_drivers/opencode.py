"""What our plugin for OpenCode sends to the hook command, and what it does with the replies."""

from typing import Any

from ._hook_loop import Call, Heard, HookDriver


class OpenCodeDriver(HookDriver):
    adapter = "opencode"

    def _fire(self, name: str, call: Call | None = None, **fields: Any) -> Heard:
        if call:
            fields |= {"tool": call.tool, "args": call.arguments, "callID": call.id}
        reply = self.hook({"opencode": name, "session": self.session, "directory": str(self.stage.workspace)} | fields)
        return Heard(reply.get("append", ""), reply.get("refuse", ""))

    def on_prompt(self, text: str) -> Heard:
        return self._fire("chat.message", parts=[{"text": text}])

    def before(self, call: Call) -> Heard:
        return self._fire("tool.execute.before", call)

    def after(self, call: Call, output: str, error: Exception | None) -> Heard:
        if error:
            return self._fire("tool.error", call, result={"error": output})
        return self._fire("tool.execute.after", call, result={"output": output})

    def after_refusal(self, call: Call, text: str) -> None:
        self._fire("tool.error", call, result={"error": text})

    def on_answer(self, text: str) -> Heard:
        heard = self._fire("session.idle", text=text)
        if heard.refusal:
            self.on_prompt(heard.refusal)
        return heard
