"""The golden scenarios in this process. tests/clis and tests/openclaw run some through the command too."""

from dot_reflex.conformance import AdapterSuite
from dot_reflex.conformance._drivers.claude_code import ClaudeCodeDriver
from dot_reflex.conformance._drivers.codex import CodexDriver
from dot_reflex.conformance._drivers.copilot import CopilotDriver
from dot_reflex.conformance._drivers.cursor import CursorDriver
from dot_reflex.conformance._drivers.gemini import GeminiDriver
from dot_reflex.conformance._drivers.openclaw import OpenClawDriver
from dot_reflex.conformance._drivers.opencode import OpenCodeDriver
from dot_reflex.conformance._drivers.openhands_app import OpenHandsAppDriver


class ClaudeCode(ClaudeCodeDriver):
    modes = ("call",)


class Codex(CodexDriver):
    modes = ("call",)


class Copilot(CopilotDriver):
    modes = ("call",)


class Cursor(CursorDriver):
    modes = ("call",)


class Gemini(GeminiDriver):
    modes = ("call",)


class OpenClaw(OpenClawDriver):
    modes = ("call",)


class OpenCode(OpenCodeDriver):
    modes = ("call",)


class OpenHandsApp(OpenHandsAppDriver):
    modes = ("call",)


class TestClaudeCode(AdapterSuite):
    driver = ClaudeCode


class TestCodex(AdapterSuite):
    driver = Codex


class TestCopilot(AdapterSuite):
    driver = Copilot


class TestCursor(AdapterSuite):
    driver = Cursor


class TestGemini(AdapterSuite):
    driver = Gemini


class TestOpenClaw(AdapterSuite):
    driver = OpenClaw


class TestOpenCode(AdapterSuite):
    driver = OpenCode


class TestOpenHandsApp(AdapterSuite):
    driver = OpenHandsApp
