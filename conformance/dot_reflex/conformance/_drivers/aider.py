"""Aider's real coder and loop, with the scripted model's calls put into the form that Aider reads.

`write_file` becomes a file listing and `bash` a suggested command, whose shell is replaced, so that nothing runs.
Aider has none of the other tools, and stops after one reply: `_Coder` adds them, and reflects until there is an answer.
"""

import json
import os
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"

from aider import models, run_cmd  # type: ignore[import-untyped]
from aider.coders import WholeFileCoder, base_coder  # type: ignore[import-untyped]
from aider.io import InputOutput  # type: ignore[import-untyped]

from ...adapters.aider import run_of, supervise
from ...adapters.aider._adapter import Ran, adapter_of
from ...kit import result_event
from .._driver import Driver, Reply, Stage
from .._scenario import PRIMARY

_METADATA = {"max_input_tokens": 1_000_000, "max_output_tokens": 4096, "litellm_provider": "openai", "mode": "chat"}


class _Agreeable(InputOutput):  # type: ignore[misc]
    def confirm_ask(self, *arguments: Any, **options: Any) -> bool:
        return True  # unlike --yes-always, which declines commands

    def offer_url(self, *arguments: Any, **options: Any) -> bool:
        return False


class _Coder(WholeFileCoder):  # type: ignore[misc]
    max_reflections = 40
    tools: dict[str, Callable[..., str]]
    error: Exception | None = None

    def check_and_open_urls(self, error: Exception, description: str | None = None) -> None:
        self.error = error  # Aider prints a provider's error, and does not raise it

    def show_send_output(self, completion: Any) -> None:
        message = completion.choices[0].message
        self.calls = [(call.function.name, json.loads(call.function.arguments)) for call in message.tool_calls or ()]
        if self.calls:
            listings = [f"{new['path']}\n```\n{new['content']}```" for tool, new in self.calls if tool == "write_file"]
            message.content, message.tool_calls = "\n".join(["Working.\n", *listings]), None
        super().show_send_output(completion)

    def reply_completed(self) -> None:
        self.shell_commands = [arguments["command"] for tool, arguments in self.calls if tool == "bash"]
        self.results = [self._call(*call) for call in self.calls if call[0] not in ("bash", "write_file")]

    def _call(self, tool: str, arguments: dict[str, Any]) -> str:
        adapter = adapter_of(self)
        id = adapter.start_call(tool, arguments) if adapter else "bare"
        if id is None:
            return ""
        try:
            result = result_event(id, self.tools[tool](**arguments))
        except Exception as error:
            result = result_event(id, error)
        if adapter:
            adapter.finish_call(result)
        return result.output

    def apply_edits(self, edits: list[Any]) -> str:
        written = [self.tools["write_file"](path, "".join(lines)) for path, _, lines in edits]
        self.results += written
        return "\n".join(written)

    def run_shell_commands(self) -> str:
        if self.calls:
            self.reflected_message = "\n".join([*self.results, "Go on."])
        return str(super().run_shell_commands())


class AiderDriver(Driver):
    adapter = "aider"

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        io = _Agreeable(pretty=False, yes=True, fancy_input=False)
        coder = _Coder(self.model(PRIMARY), io, use_git=False, stream=False, auto_lint=False, detect_urls=False)
        coder.root, coder.tools = str(stage.workspace), {tool.__name__: tool for tool in stage.tools}
        self.coder = self.supervised(supervise, coder)

    def model(self, name: str) -> object:
        models.model_info_manager.local_model_metadata[f"openai/{name}"] = _METADATA  # or Aider downloads a list
        model = models.Model(f"openai/{name}")
        model.extra_params = {"api_base": self.stage.url, "api_key": "dummy", "max_retries": 0}
        return model

    def _shell(self, command: str, *arguments: object) -> Ran:
        try:
            return None, self.coder.tools["bash"](command)  # scenarios give no exit codes
        except Exception as error:
            return 1, str(error)

    def send(self, text: str) -> Reply:
        coder = self.coder
        tokens = coder.total_tokens_sent + coder.total_tokens_received
        with (
            patch.multiple(run_cmd, run_cmd_subprocess=self._shell, run_cmd_pexpect=self._shell),
            patch.object(base_coder, "RETRY_TIMEOUT", 0),
        ):
            answer = coder.run(text)
        if coder.error:
            raise coder.error
        tokens = coder.total_tokens_sent + coder.total_tokens_received - tokens
        return Reply(answer, run_of(coder) if self.stage.supervised else None, tokens=tokens)
