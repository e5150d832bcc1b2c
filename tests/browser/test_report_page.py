import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from night_of_runs import HOSTILE, store_a_night, supervised
from recorded import answer, edit, looping_run, shell, task, untested_run, verified_run, written


@pytest.fixture
def visit(browser, tmp_path):
    """Write a report with the real command and open it. The page keeps what it fetched and complained of."""
    contexts = []

    def open_report(*arguments, status=0, **options):
        target = tmp_path / "report.html"
        done = subprocess.run([sys.executable, "-m", "dot_reflex.cli", "report", *arguments, "-o", target])
        assert done.returncode == status
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.fetched, page.complaints, page.file = [], [], target
        page.on("request", lambda request: page.fetched.append(request.url))
        page.on("console", lambda message: page.complaints.append(message.text))
        page.goto(target.as_uri())
        return page

    yield open_report
    for context in contexts:
        context.close()


def open_everything(page):
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")


def test_the_whole_page_works_without_javascript(visit):
    store_a_night()
    page = visit(java_script_enabled=False)
    expect(page.locator("h1")).to_have_text("3 of 5 runs need a look")
    expect(page.locator(".badge")).to_have_text(["failed", "paused", "unverified", "succeeded", "succeeded"])

    run = page.locator(".run", has_text="cart totals")
    expect(run.get_by_text("The answer was sent back.")).to_be_hidden()
    run.locator("> summary").click()
    expect(run.get_by_text("The answer was sent back.")).to_be_visible()
    expect(run.get_by_text("cat src/money.py")).to_be_hidden()
    run.locator(".fold > summary").first.click()
    expect(run.get_by_text("cat src/money.py")).to_be_visible()

    page.locator("#refused a").click()
    expect(page.locator(".step:target .action")).to_be_visible()
    expect(page.locator(".step:target .action")).to_have_text("ask_human")

    page.locator(".tile", has_text="succeeded").click()
    expect(page.locator(".badge:visible")).to_have_text(["succeeded"] * 2)
    page.locator(".tile", has_text="all runs").click()
    expect(page.locator(".badge:visible")).to_have_count(5)
    assert (len({url.partition("#")[0] for url in page.fetched}), page.complaints) == (1, [])


def test_hostile_text_stays_text(visit, tmp_path):
    odd_tool = {"type": "tool_call", "id": HOSTILE, "tool": "<b id=x>\u202e\ud800", "arguments": {HOSTILE: HOSTILE}}
    loop = [event for n in range(3) for event in shell(f"l{n}", "make <b>", HOSTILE * 3, 2)]
    refused = shell("r", "git push --force origin main # <img src=taken.png>")
    events = [task(HOSTILE), odd_tool, *loop, *refused, *edit("e", "<script>.py"), answer(f"Done. {HOSTILE}")]
    supervised(events, "<script>alert(1)</script>")
    log = written(tmp_path, events, '"><img src=taken.png>.jsonl')
    page = visit("--run", "<script>", log, tmp_path / "<img src=gone.png>", status=1)
    open_everything(page)
    expect(page.locator("body script, body style, img, #x, [onerror], a:not([href^='#'])")).to_have_count(0)
    expect(page.locator(".run")).to_have_count(2)
    assert page.locator("pre").all_inner_texts().count(HOSTILE * 3) == 6
    assert "\u202e" not in page.locator("body").inner_text()
    assert (page.title(), len(page.fetched), page.complaints) == ("dot-reflex report: 2 runs", 1, [])


def test_the_policy_would_stop_markup_that_got_through(visit, tmp_path):
    page = visit(written(tmp_path, verified_run()))
    written(tmp_path, '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>', "dot.svg")
    injected = "<script>document.title='taken'</script><style>h1{display:none}</style><img src=dot.svg>"
    page.file.write_text(page.file.read_text().replace("<main>", f"<main>{injected}"))
    page.reload()
    assert page.title() == "dot-reflex report: 1 run"
    assert page.evaluate("document.images[0].naturalWidth") == 0
    expect(page.locator("h1")).to_be_visible()


def luminance(colour):
    channels = (int(value) / 255 for value in re.findall(r"\d+", colour)[:3])
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_contrast_in_both_schemes(visit, scheme):
    store_a_night()
    page = visit(color_scheme=scheme)
    card = luminance(page.evaluate("getComputedStyle(document.querySelector('.card')).backgroundColor"))
    assert card > 0.9 if scheme == "light" else card < 0.05
    for colour in set(
        page.evaluate("[...document.querySelectorAll('main *:not(input)')].map(e => getComputedStyle(e).color)")
    ):
        darker, lighter = sorted((card, luminance(colour)))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, colour


@pytest.mark.parametrize("width", [360, 1280])
def test_long_text_never_widens_the_page(visit, width):
    store_a_night()
    supervised([task("t" * 900), *shell("1", f"git push --force origin {'b' * 900}", "o" * 9000), answer("a" * 900)])
    page = visit(viewport={"width": width, "height": 800})
    open_everything(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_thousand_runs(visit, tmp_path):
    reading = [event for n in range(10) for event in shell(f"r{n}", f"cat {n}.py", f"line {n}\n" * 300)]
    for number in range(1000):
        first, *rest = (verified_run, untested_run, looping_run, verified_run)[number % 4](f"Task {number}")
        written(tmp_path, [first, *reading, *rest], f"logs/{number}.jsonl")
    page = visit(tmp_path / "logs")
    assert page.file.stat().st_size < 6_000_000
    expect(page.locator("h1")).to_have_text("500 of 1,000 runs need a look")
    expect(page.locator(".ruling")).to_have_count(1000)
    page.get_by_text("400 more succeeded runs").click()
    page.locator(".run > summary").last.click()
    expect(page.locator(".run").last.locator(".action")).to_be_visible()
