"""A LangChain agent with a real shell, supervised in one line. It needs OPENAI_API_KEY.

python examples/langgraph_agent.py "Fix the failing test."
"""

import subprocess
import sys

from langchain.agents import create_agent

from dot_reflex.adapters.langgraph import run_of, supervise


def bash(command: str) -> dict[str, object]:
    """Run a shell command in the current folder."""
    done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=600)
    return {"exit_code": done.returncode, "stdout": done.stdout, "stderr": done.stderr}


agent = supervise(create_agent("openai:gpt-5.2", [bash], system_prompt="Work in the current folder."))
result = agent.invoke({"messages": [{"role": "user", "content": " ".join(sys.argv[1:])}]})

print(result["messages"][-1].text)
print(run_of(result).outcome.status)
