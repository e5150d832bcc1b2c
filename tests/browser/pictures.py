"""Draws docs/report.png and docs/watch.png. The agents are scripted; the supervisor, git and the browser are real.

PYTHONPATH=tests/support .venvs/browser/bin/python tests/browser/pictures.py
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from dot_reflex import Supervisor
from night_of_runs import replace, user
from recorded import answer, shell

DOCS = Path(__file__).parents[2] / "docs"
COMMAND = [sys.executable, "-m", "dot_reflex.cli"]
USAGE = {"input_tokens": 9000, "output_tokens": 400, "cost": 0.031}
ROUNDING = (
    "def total(items):\n    return floor(sum(items))",
    "def total(items):\n    return sum(items).quantize(CENT, ROUND_HALF_UP)",
)
RUNS = {
    ("docs-site", "main", "Rebuild the API reference"): [
        event for n in range(9) for event in shell(f"m{n}", "make docs", "sphinx-build: not found", 127)
    ],
    ("infra", "main", "Free up space on the staging disk"): [
        *shell("d", "du -sh /srv/*", "41G /srv/uploads"),
        *shell("r", "rm -rf /srv/uploads"),
    ],
    ("calendar", "iso-weeks", "Parse ISO week dates"): [
        *replace("e", "dates.py", "FORMATS = [DAY]", "FORMATS = [DAY, WEEK]"),
        *[answer("It is done.")] * 3,
        user("Which day does an ISO week start on?"),
        answer("Monday."),
    ],
    ("shop", "fix/rounding", "Fix the rounding of cart totals"): [
        *replace("e", "cart.py", *ROUNDING),
        *replace("t", "test_cart.py", "assert total(ITEMS) == 19", 'assert total(ITEMS) == Decimal("19.99")'),
        answer("Fixed. All tests pass."),
        *shell("p", "pytest -q", "42 passed in 2.0s"),
        answer("Totals now round half up, and all 42 tests pass."),
    ],
    ("shop-admin", "main", "Explain how refunds are approved"): [answer("A second person approves any over $100.")],
}


def play(folder, branch, request, events, number):
    """Edits are carried out. No command is run."""
    subprocess.run(["git", "init", "-q", "-b", branch, folder], check=True)
    edits = {event["id"]: event["arguments"] for event in events if event.get("tool") == "Edit"}
    for edit in edits.values():
        (folder / edit["file_path"]).write_text(edit["old_string"])
    supervisor = Supervisor(settings=False, ask="pause" if folder.name == "infra" else "nobody", workspace=str(folder))
    run = supervisor.start(request, id=f"claude-code-7f3a91c{number}", cwd=str(folder))
    for step, event in enumerate(events):
        if event["type"] == "tool_result" and (edit := edits.get(event["id"])):
            (folder / edit["file_path"]).write_text(edit["new_string"])
        usage = USAGE if event["type"] in ("tool_call", "completion") else None
        if run.observe({"time": time.time() + 19 * step, "usage": usage} | event).directive in ("pause", "halt"):
            break
    run.close()


def draw(page, scratch):
    subprocess.run([*COMMAND, "report", "-o", scratch / "report.html"], check=True)
    page.goto((scratch / "report.html").as_uri())
    page.get_by_text("Fix the rounding of cart totals").first.click()
    height = page.locator(".run[open] .timeline").bounding_box()["y"] + page.evaluate("scrollY")
    page.screenshot(path=DOCS / "report.png", full_page=True, clip={"x": 0, "y": 0, "width": 1000, "height": height})
    with subprocess.Popen([*COMMAND, "watch"], stdout=subprocess.PIPE, text=True) as watch:
        try:
            page.goto(watch.stdout.readline().split()[-1])
            page.locator(".run").nth(len(RUNS) - 1).wait_for()
            page.locator("[value=approve][aria-disabled=false]").wait_for()
            page.screenshot(path=DOCS / "watch.png")
        finally:
            watch.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="") as scratch, sync_playwright() as playwright:
        os.environ["DOT_REFLEX_HOME"] = f"{scratch}/state"
        for number, ((project, branch, request), events) in enumerate(RUNS.items()):
            play(Path(scratch, project), branch, request, events, number)
        browser = playwright.chromium.launch(executable_path=shutil.which(os.environ.get("CHROMIUM", "chromium")))
        draw(browser.new_page(viewport={"width": 1000, "height": 735}), Path(scratch))
