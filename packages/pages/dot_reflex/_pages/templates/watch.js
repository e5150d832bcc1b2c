"use strict";
// All HTML that is put on the page comes from the server's templates, which escape every text.

const LOOK_EVERY_MS = 1500;
const PATIENCE_MS = 30000;
const SETTLING_MS = 700; // after questions move, so that a click meant for one cannot land on another

const element = (id) => document.getElementById(id);
const main = document.querySelector("main");
const questions = new Map();
const runs = new Map();
let token = "";
let version = "";
let nextLook, settling;
let looks = 0;

function takeToken(given) {
  if (given) sessionStorage.setItem("token", given);
  token = sessionStorage.getItem("token") || "";
  version = "";
  look();
}

function forgetToken() {
  sessionStorage.removeItem("token");
  takeToken();
  element("locked").querySelector("input").focus();
}

function takeTokenFromLink() {
  const given = /^#token=(.+)/.exec(location.hash);
  if (given) history.replaceState(null, "", location.pathname);
  takeToken(given?.[1]);
}

async function ask(path, options = {}) {
  const headers = { Authorization: `Bearer ${token}`, ...options.headers };
  let response;
  try {
    response = await fetch(path, { ...options, headers, signal: AbortSignal.timeout(PATIENCE_MS) });
  } catch {
    throw new Error("The server cannot be reached. Is the command still running?");
  }
  if (response.ok || response.status === 304) return response;
  const problem = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  throw Object.assign(new Error(problem.detail), { status: response.status });
}

async function look() {
  clearTimeout(nextLook);
  const mine = ++looks;
  if (!/^[ -~]+$/.test(token)) return lock();
  let wait = LOOK_EVERY_MS;
  try {
    const response = await ask("board", { headers: { "If-None-Match": version } });
    const board = response.ok ? await response.json() : null;
    if (mine !== looks) return;
    if (board) show(board);
    if (board?.unread) wait = 0;
    version = response.headers.get("ETag");
    setState("live", "");
  } catch (error) {
    if (mine !== looks) return;
    if (error.status === 401) return lock();
    setState("not live", `${error.message} What is shown may be out of date.`);
  }
  nextLook = setTimeout(look, wait);
}

function setState(state, trouble) {
  setText(element("state"), state);
  element("state").className = trouble ? "" : "live";
  setText(element("trouble"), trouble);
  element("trouble").hidden = !trouble;
}

function lock() {
  setState("", token ? "That token is not accepted. Each start of the command prints a new link." : "");
  main.hidden = element("heading").hidden = true;
  element("locked").hidden = false;
  document.title = "dot-reflex watch";
}

function show(board) {
  main.hidden = element("heading").hidden = false;
  element("locked").hidden = true;
  element("waiting").hidden = !board.questions.length;
  element("runs").hidden = !board.runs.length;
  document.title = `${board.questions.length ? `(${board.questions.length}) ` : ""}dot-reflex watch`;
  setHtml(element("heading"), board.heading);
  setHtml(element("left-out"), board.left_out);
  for (const [status, count] of Object.entries(board.counts)) showCount(status, count);
  if (arrange(element("questions"), questions, board.questions, newQuestion, showQuestion)) settle();
  arrange(element("rows"), runs, board.runs, newRun, showRun);
}

function showCount(status, count) {
  const radio = element(`show-${status}`);
  setText(radio.nextElementSibling, count.toLocaleString("en"));
  if (status === "all") return;
  radio.disabled = !count && !radio.checked;
  radio.parentElement.className = `tile ${count ? status : "none"}`;
}

// Nodes are kept, so that what is open, typed or focused stays so. Says whether any came, went or moved.
function arrange(list, nodes, items, make, update) {
  const focused = document.activeElement;
  const wanted = new Set(items.map((item) => item.id));
  let moved = false;
  for (const [id, node] of nodes) {
    if (wanted.has(id)) continue;
    node.remove();
    nodes.delete(id);
    moved = true;
  }
  items.forEach((item, position) => {
    if (!nodes.has(item.id)) nodes.set(item.id, make(item.id));
    const node = nodes.get(item.id);
    moved = update(node, item) || moved;
    if (list.children[position] === node) return;
    list.insertBefore(node, list.children[position] ?? null);
    moved = true;
  });
  if (focused.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
  return moved;
}

function newQuestion(id) {
  const card = Object.assign(document.createElement("article"), { className: "question card" });
  card.addEventListener("click", ({ target }) => {
    if (target.matches("button[value=token]")) forgetToken();
    else if (target.matches("button:not([aria-disabled=true])")) answer(card, id, target.value === "approve");
  });
  return card;
}

function showQuestion(card, question) {
  return setHtml(card, question.html);
}

function settle() {
  const mark = (off) => element("questions").querySelectorAll("button").forEach((each) => (each.ariaDisabled = off));
  mark("true");
  clearTimeout(settling);
  settling = setTimeout(mark, SETTLING_MS, "false");
}

async function answer(card, id, approved) {
  const body = JSON.stringify({ id, approved, reason: card.querySelector("input").value });
  settle();
  let said = approved ? "Approved. The run goes on when it next checks, or is resumed." : "Denied.";
  try {
    await ask("answer", { method: "POST", headers: { "Content-Type": "application/json" }, body });
  } catch (error) {
    said = `Your answer was not taken. ${error.message}`;
  }
  element("said").textContent = said;
  element("said").focus(); // and not the next question's button, which a second Enter would press
  look();
}

function newRun(id) {
  const run = document.createElement("details");
  run.append(document.createElement("summary"), document.createElement("div"));
  run.addEventListener("toggle", () => showDetail(run, id));
  return run;
}

function showRun(run, item) {
  run.className = `run card ${item.status}`;
  run.stamp = item.stamp;
  setHtml(run.firstChild, item.html);
  showDetail(run, item.id);
}

async function showDetail(run, id) {
  if (!run.open || run.isLoading || run.shownStamp === run.stamp) return;
  const [stamp, body] = [run.stamp, run.lastChild];
  run.isLoading = true;
  try {
    const { html } = await (await ask(`run?${new URLSearchParams({ id })}`)).json();
    const before = new Map([...body.querySelectorAll("[data-key]")].map((part) => [part.dataset.key, part]));
    const focused = document.activeElement.parentElement;
    body.innerHTML = html;
    for (const part of body.querySelectorAll("[data-key]")) {
      const old = before.get(part.dataset.key);
      if (old) part.open = old.open;
      if (old === focused) part.firstChild.focus({ preventScroll: true });
    }
    run.shownStamp = stamp;
  } catch (error) {
    body.replaceChildren(Object.assign(document.createElement("p"), { className: "facts", textContent: error.message }));
  }
  run.isLoading = false;
  if (stamp !== run.stamp) showDetail(run, id);
}

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

function setHtml(node, html) {
  if (node.html === html) return false;
  node.innerHTML = node.html = html;
  return true;
}

element("locked").addEventListener("submit", (event) => {
  event.preventDefault();
  takeToken(event.target.querySelector("input").value.trim().replace(/^http.*#token=/, ""));
  event.target.reset();
});
addEventListener("hashchange", takeTokenFromLink);
document.addEventListener("visibilitychange", look);
takeTokenFromLink();
