"""What the tests' LoRA is taught, and an agent whose course depends on what it learned."""

import os
import tempfile
from unittest.mock import patch

from decider_servers import decision
from dot_reflex import Completion, Supervisor, ToolCall, ToolResult
from dot_reflex.client._prompt import SAMPLE_TRAJECTORY


def _state(text, *signals):
    empty = {"execution_history": [], "tool_results": []}
    return SAMPLE_TRAJECTORY | empty | {"current_state": text, "detected_failure_signals": list(signals)}


# trajectory, action, instructions
LESSONS = [
    (SAMPLE_TRAJECTORY, "verify", "Run the tests."),
    (_state("Going well."), "continue", None),
    (_state("Nothing is left to try.", "budget_exhausted"), "stop_failure", None),
]
ADVICE = "Try the mirror."


def run_agent(decider):
    """It gives up after one failure, where the rules say nothing, unless it is told to try the mirror."""
    settings = {"decision_points": ["failure"], "limits": {"decider_seconds": 300}}
    run = Supervisor(settings=False, decider=decider, **settings).start("Get the price list")
    for host, output, status in (("main", "Not found", "error"), ("mirror", "Tea: 3", "ok")):
        assert run.observe(ToolCall(host, "get_prices", {"host": host})).directive == "proceed"
        if ADVICE not in run.observe(ToolResult(host, output, status=status)).message:
            break
    run.observe(Completion(output))
    return run


def lessons_from_the_agent():
    class Teacher:
        def predict(self, trajectory):
            lessons.append((trajectory, "retry_differently", ADVICE))
            return decision("retry_differently", recovery_instructions=ADVICE)

    lessons = []
    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, DOT_REFLEX_HOME=home):
        run_agent(Teacher())
    return lessons
