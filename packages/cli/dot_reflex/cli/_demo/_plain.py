"""The demo in a plain tool loop."""

from itertools import count

from ..._flow._run import Run
from ..._model._events import Completion, ToolCall, ToolResult
from ..._supervisor import Supervisor
from ._project import TASK, Project
from ._worker import Worker

LOOP = "a plain tool loop"


def work(project: Project, supervisor: Supervisor) -> Run:
    worker, conversation, run = Worker(), [TASK], supervisor.start(TASK)
    for number in count():
        step = worker.reply(conversation)
        if isinstance(step, str):
            verdict = run.observe(Completion(step))
        elif (verdict := run.observe(ToolCall(str(number), *step))).directive == "proceed":
            conversation.append(getattr(project, step[0])(**step[1]))
            verdict = run.observe(ToolResult(str(number), conversation[-1]))
        if run.outcome:
            break
        conversation.append(verdict.message)
    return run
