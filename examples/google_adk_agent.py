"""A Google ADK app with a real shell, supervised in one line. It needs OPENAI_API_KEY.

python examples/google_adk_agent.py "Fix the failing test."
"""

import asyncio
import subprocess
import sys

from google.adk.agents import LlmAgent
from google.adk.apps import App
from google.adk.integrations.openai import OpenAILlm
from google.adk.runners import InMemoryRunner

from dot_reflex.adapters.google_adk import run_of, supervise


def bash(command: str) -> dict[str, object]:
    """Run a shell command in the current folder."""
    done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=600)
    return {"exit_code": done.returncode, "stdout": done.stdout, "stderr": done.stderr}


agent = LlmAgent(name="coder", model=OpenAILlm(model="gpt-5.2"), instruction="Work in this folder.", tools=[bash])
app = supervise(App(name="coding", root_agent=agent))
events = asyncio.run(InMemoryRunner(app=app).run_debug(" ".join(sys.argv[1:]), quiet=True))

print(events[-1].content.parts[-1].text)
print(run_of(events).outcome.status)
