"""Build every trajectory of some logs, and count each under Qwen's real vocabulary. Usage: trajectories.py LOG..."""

import statistics
import sys
from pathlib import Path

from dot_reflex._model._contracts import check_trajectory
from dot_reflex._prompting._tokens import TRAJECTORY_TOKENS, estimate_tokens, render
from dot_reflex._replay import trajectories
from dot_reflex.cli._logs import read_log

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from qwen import count_tokens

texts = (render(check_trajectory(one)) for path in sys.argv[1:] for _, one in trajectories(read_log(path).events))
counts = [(count_tokens(text), estimate_tokens(text)) for text in texts]
real = [count for count, _ in counts]
over = sum(count > TRAJECTORY_TOKENS for count in real)
print(f"{len(sys.argv) - 1} runs, {len(real)} valid trajectories, {over} over the budget of {TRAJECTORY_TOKENS}")
print(f"tokens: median {statistics.median(real):.0f}, most {max(real)}")
print(f"estimate / real: median {statistics.median(estimate / count for count, estimate in counts):.2f}")
sys.exit(bool(over))
