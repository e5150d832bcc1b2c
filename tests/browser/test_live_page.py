"""`dot-reflex watch`, and the same page under `serve`, as real processes in real Chromium."""

import os
import subprocess
import sys
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler
from typing import NamedTuple

import httpx
import pytest
from playwright.sync_api import expect

from dot_reflex import Supervisor
from dot_reflex.stores import SqliteStore
from night_of_runs import HOSTILE, replace, store_a_night, supervised
from recorded import answer, shell, task, verified_run

expect.set_options(timeout=30_000)
FORCE_PUSH = "git push --force origin main"


class Served(NamedTuple):
    process: subprocess.Popen
    link: str

    @property
    def page(self):
        return self.link.partition("#")[0]

    @property
    def token(self):
        return self.link.partition("#token=")[2]


@pytest.fixture
def start(tmp_path):
    processes = []

    def start_command(*words, **environment):
        command = [sys.executable, "-m", "dot_reflex.cli", *words, "--port", "0"]
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, cwd=tmp_path, env=os.environ | environment
        )
        processes.append(process)
        return Served(process, next(line for line in process.stdout if "Serving" not in line).split()[-1])

    yield start_command
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def visit(browser):
    contexts = []

    def open_link(link, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.fetched, page.complaints = [], []
        page.on("request", lambda request: page.fetched.append(request.url))
        page.on("console", lambda message: page.complaints.append(message.text))
        page.on("pageerror", lambda error: page.complaints.append(str(error)))
        page.goto(link)
        return page

    yield open_link
    for context in contexts:
        context.close()


def paused(request="Publish the branch", command=FORCE_PUSH, **options):
    """The call is only judged. Nothing here runs a command."""
    run = Supervisor(settings=False, ask="pause").start(request, **options)
    assert run.observe(shell("p", command)[0]).directive == "pause"
    return run


def test_a_run_appears_and_moves_on_without_a_reload(start, visit):
    page = visit(start("watch").link)
    expect(page.get_by_role("heading")).to_have_text("No runs yet")
    run = Supervisor(settings=False).start("Fix the rounding bug", cwd="/srv/shop")
    for event in replace("e", "src/cart.py", "floor(total)", "round(total)"):
        run.observe(event)
    expect(page.locator(".badge")).to_have_text(["unfinished"])
    page.locator(".run > summary").click()
    expect(page.locator(".diff span")).to_have_text(["-floor(total)", "+round(total)"])
    page.locator(".edit > summary").click()

    for event in verified_run()[3:]:
        run.observe(event)
    expect(page.locator(".badge")).to_have_text(["succeeded"])
    expect(page.locator(".ruling.passes")).to_be_visible()  # the row stayed open
    expect(page.locator(".diff")).to_be_hidden()  # and the diff stayed shut

    store_a_night()
    expect(page.locator(".badge")).to_have_text(["failed", "paused", "unverified", *["succeeded"] * 3])
    page.locator(".tile", has_text="failed").click()
    expect(page.locator(".badge:visible")).to_have_text(["failed"])
    assert (page.fetched.count(page.url), page.complaints) == (1, [])


@pytest.mark.parametrize(("button", "directive"), [("Approve once", "proceed"), ("Deny", "block")])
def test_an_answer_lets_the_run_go_on(start, visit, button, directive):
    page, run = visit(start("watch").link), paused()
    asked = run.question.id
    expect(page.locator(".question")).to_contain_text(FORCE_PUSH)
    expect(page).to_have_title("(1) dot-reflex watch")
    page.get_by_label("Reason").fill("It is my branch")
    assert run.poll().directive == "pause"
    page.get_by_role("button", name=button).click()
    expect(page.locator(".question")).to_have_count(0)
    assert run.poll().directive == directive
    row = SqliteStore().read_question(asked)
    assert (row.answered_by, row.reason) == ("dot-reflex watch", "It is my branch")
    expect(page.locator(".badge")).to_have_text(["unfinished"])


def test_an_answer_that_comes_second_is_said_not_to_count(start, visit):
    run, page = paused(), visit(start("watch").link)
    expect(page.locator(".question")).to_be_visible()
    page.route("**/board", lambda route: route.fulfill(status=304))
    SqliteStore().answer(run.question.id, False)
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#said")).to_contain_text("not taken. That question is no longer open")
    assert run.poll().directive == "block"


def test_a_click_is_not_taken_by_a_question_that_has_just_moved_under_it(start, visit):
    first, second = paused("First"), paused("Second")
    page = visit(start("watch").link)
    expect(page.locator(".question")).to_have_count(2)
    page.evaluate("""new MutationObserver(() => document.querySelector('[value=approve]').click())
        .observe(document.getElementById('questions'), {childList: true})""")
    SqliteStore().answer(first.question.id, False)
    expect(page.locator(".question")).to_have_count(1)
    page.get_by_role("button", name="Deny").click()
    expect(page.locator("#said")).to_have_text("Denied.")
    assert second.poll().directive == "block"


def test_agent_text_stays_text(start, visit):
    events = [task(HOSTILE, cwd="/srv/<img src=x>"), *replace("e", "<script>.py", "a", HOSTILE), answer(HOSTILE)]
    supervised(events, HOSTILE)
    command = f"{FORCE_PUSH} # \u202e{HOSTILE}{'x' * 5000} the end"
    paused(HOSTILE, command, labels={"branch": "<b id=x>"})
    page = visit(start("watch").link)
    expect(page.locator(".run")).to_have_count(2)
    for summary in page.locator(".run > summary").all():
        summary.click()
    expect(page.locator(".timeline")).to_have_count(2)
    expect(page.locator(".diff .added")).to_have_text(f"+{HOSTILE}")
    assert page.locator(".call dd").last.text_content() == command.replace("\u202e", "\\u202e")
    expect(page.locator("main script, main style, img, #x, [onerror], a")).to_have_count(0)
    assert (page.title(), page.complaints) == ("(1) dot-reflex watch", [])
    page.evaluate("document.body.insertAdjacentHTML('beforeend', '<img src=x onerror=\"window.taken=1\">')")
    page.wait_for_function("() => document.images[0].complete")
    assert page.evaluate("window.taken") is None  # the policy would stop markup that got through


@pytest.mark.parametrize("fragment", ["", "#token=wrong"])
def test_without_the_token_nothing_is_shown_or_answered(start, visit, fragment):
    run, served = paused("A private task"), start("watch")
    page = visit(served.page + fragment)
    expect(page.get_by_role("heading", name="This page needs its token")).to_be_visible()
    assert "A private task" not in page.content()
    statuses = page.evaluate(
        """([run, id]) => Promise.all([
            fetch('board'), fetch('run?id=' + run),
            fetch('answer', {method: 'POST', body: JSON.stringify({id, approved: true})}),
        ]).then(all => all.map(response => response.status))""",
        [run.id, run.question.id],
    )
    assert (statuses, run.poll().directive) == ([401] * 3, "pause")
    page.get_by_label("Token").fill(served.token)
    page.keyboard.press("Enter")
    expect(page.locator(".question")).to_contain_text("A private task")


def test_the_token_is_in_no_request_line_and_no_file(start, visit, state_home, tmp_path):
    paused()
    served = start("watch")
    page = visit(served.link)
    page.get_by_role("button", name="Deny").click()
    expect(page.locator("#said")).to_have_text("Denied.")
    page.reload()
    expect(page.locator(".run")).to_be_visible()
    assert (page.url, page.context.cookies()) == (served.page, [])
    assert not any(served.token in url.partition("#")[0] for url in page.fetched)
    files = [path for folder in (state_home, tmp_path) for path in folder.rglob("*") if path.is_file()]
    assert files and not any(served.token.encode() in path.read_bytes() for path in files)


@pytest.fixture
def another_origin(tmp_path):
    (tmp_path / "index.html").write_text("<!doctype html><title>Another site</title>")
    server = HTTPServer(("127.0.0.1", 0), lambda *request: SimpleHTTPRequestHandler(*request, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


def test_another_origin_is_refused_even_with_the_token(start, visit, another_origin):
    run, served = paused(), start("watch")
    page = visit(another_origin)
    body, headers = {"id": run.question.id, "approved": True}, {"Authorization": f"Bearer {served.token}"}
    results = page.evaluate(
        """([url, body, headers]) => Promise.allSettled([
            fetch(url + 'board', {headers}),
            fetch(url + 'answer', {method: 'POST', headers, body: JSON.stringify(body)}),
        ]).then(all => all.map(result => result.status))""",
        [served.page, body, headers],
    )
    assert results == ["rejected"] * 2
    with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
        page.evaluate("src => document.body.innerHTML = `<iframe src='${src}'></iframe>`", served.link)
    # The server refuses by itself, and does not leave it to the browser.
    with httpx.Client(base_url=served.page, headers=headers, trust_env=False) as client:
        for header in ({"Origin": another_origin}, {"Origin": "null"}, {"Host": "rebound.example"}):
            assert client.post("answer", json=body, headers=header).status_code == 403
            assert client.get("board", headers=header).status_code == 403
        assert run.poll().directive == "pause"
        assert client.post("answer", json=body).status_code == 200


def test_at_phone_width(start, visit):
    store_a_night()
    run = paused("t" * 900, f"{FORCE_PUSH}{'b' * 900}", cwd=f"/srv/{'p' * 200}")
    page = visit(start("watch").link, viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    expect(page.locator(".run")).to_have_count(6)
    for summary in page.locator(".run > summary").all():
        summary.tap()
    expect(page.locator(".timeline")).to_have_count(6)
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    button = page.get_by_role("button", name="Approve").last
    assert button.bounding_box()["height"] >= 44
    button.tap()
    expect(page.locator(".question")).to_have_count(1)
    assert run.poll().directive == "proceed"


def test_by_keyboard_alone(start, visit):
    first, second = paused("First"), paused("Second")
    page = visit(start("watch").link)
    approve = page.get_by_role("button", name="Approve").first
    expect(approve).to_be_enabled()
    for _ in ("reason", "deny", "approve"):
        page.keyboard.press("Tab")
    supervised(verified_run())
    expect(page.locator(".run")).to_have_count(3)
    expect(approve).to_be_focused()  # though the page changed meanwhile
    assert approve.evaluate("button => getComputedStyle(button).outlineStyle") == "solid"
    page.keyboard.press("Enter")
    expect(page.locator(".question")).to_have_count(1)
    expect(approve).to_be_enabled()
    page.keyboard.press("Enter")  # it must not answer the next question
    for key in ("Tab", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator(".badge:visible")).to_have_text(["succeeded"])
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".ruling.passes")).to_be_visible()
    assert (first.poll().directive, second.poll().directive) == ("proceed", "pause")


def test_it_says_when_it_is_no_longer_live(start, visit):
    served = start("watch")
    page = visit(served.link)
    expect(page.locator("#state")).to_have_text("live")
    served.process.terminate()
    expect(page.locator("#state")).to_have_text("not live")
    expect(page.get_by_role("alert")).to_contain_text("Is the command still running?")


@pytest.mark.parametrize("token", ["", "the server's token"])
def test_serve_offers_the_page_for_its_own_runs(start, visit, token):
    paused("A session on this machine")
    served = start("serve", DOT_REFLEX_TOKEN=token)
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    with httpx.Client(base_url=served.page.removesuffix("/watch/"), headers=headers, trust_env=False) as client:
        run = client.post("/v1/runs", json={"ask": "pause"}).json()["run"]
        client.post(f"/v1/runs/{run}/events", json={"events": [task("Publish"), shell("p", FORCE_PUSH)[0]]})
        page = visit(served.link.replace("/watch/", "/watch"))
        if token:
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
        expect(page.locator(".what > b")).to_have_text(["Publish"])
        asked = client.get(f"/v1/runs/{run}").json()["question"]["id"]
        page.get_by_role("button", name="Approve").click()
        expect(page.locator(".question")).to_have_count(0)
    assert SqliteStore().answer_to(asked) is True


def test_with_an_approver_only_their_token_answers(start, visit, tmp_path):
    store = f"sqlite:///{tmp_path}/shared.db"
    run = Supervisor(settings=False, ask="pause", store=store).start("Publish")
    run.observe(shell("p", FORCE_PUSH)[0])
    page = visit(start("serve", "--store", store, DOT_REFLEX_TOKEN="", DOT_REFLEX_APPROVER_TOKEN="ann's").link)
    expect(page.locator(".question button")).to_have_text(["Give the approver's token to answer"])
    page.locator(".question button").click()
    page.keyboard.type("ann's")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Approve once").click()
    expect(page.locator(".question")).to_have_count(0)
    assert run.poll().directive == "proceed"
