// Written by `dot-reflex install opencode`. Passes OpenCode's hooks to the command below, which does all the judging.
import { execFile } from "node:child_process";

const SETTINGS = {"command": ["dot-reflex", "hook", "opencode"], "strict": false};
// Both are above the command's own deadlines, so that it is the command that answers.
const TIMEOUT_MS = 60_000;
const ANSWER_TIMEOUT_MS = 600_000;
const BLOCKED = "dot-reflex could not run, so this call is blocked. Ask the user to run `dot-reflex doctor`.";

function run(payload, timeout, strict) {
  const [program, ...words] = [...SETTINGS.command, ...(strict ? ["--strict"] : [])];
  return new Promise((resolve, reject) => {
    const child = execFile(program, words, { timeout }, (error, stdout) => (error ? reject(error) : resolve(stdout)));
    child.stdin.on("error", () => {}); // the callback reports a command that has gone
    child.stdin.end(JSON.stringify(payload));
  }).then(JSON.parse);
}

function remembered(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  if (map.size > 1000) map.delete(map.keys().next().value);
  return map.get(key);
}

export const DotReflex = async ({ client, directory }) => {
  // The user's copy and the project's are both loaded, and one must speak for the two.
  const supervised = (globalThis[Symbol.for("dot-reflex")] ??= new Set());
  if (supervised.has(directory)) return {};
  supervised.add(directory);

  const command = ["run", "serve", "web"].find((word) => process.argv.slice(2).includes(word));
  const roots = new Map(); // a session -> the one that its user speaks in
  const failures = new Map(); // a failed call's part -> our reply to it
  const replies = new Map(); // a session -> the model's latest message, and its texts
  const unfinished = new Set(); // OpenCode does not wait for the handler of an event
  let closing = false;

  function rootOf(id) {
    return remembered(roots, id, async () => {
      const parent = (await client.session.get({ path: { id } }).catch(() => ({}))).data?.parentID;
      return parent ? rootOf(parent) : id;
    });
  }

  function notify(message) {
    if (command === "run") console.error(message);
    else client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});
  }

  async function send(hook, id, fields = {}, timeout = TIMEOUT_MS) {
    const strict = SETTINGS.strict && hook === "tool.execute.before";
    try {
      const session = await rootOf(id);
      const agent = session === id ? undefined : id;
      const reply = await run({ opencode: hook, session, agent, directory, command, ...fields }, timeout, strict);
      if (reply.notice) notify(reply.notice);
      return reply;
    } catch (error) {
      notify(`dot-reflex did not judge ${hook}; run \`dot-reflex doctor\`: ${error.message}`);
      return strict ? { refuse: BLOCKED } : {};
    }
  }

  // A tool that throws gets no `tool.execute.after`.
  function onFailure({ id, sessionID, tool, callID, state }) {
    const fields = { tool, callID, args: state.input, result: { error: state.error } };
    return remembered(failures, id, () => send("tool.error", sessionID, fields));
  }

  async function onIdle(id) {
    const { info, texts } = replies.get(id) ?? {};
    replies.delete(id);
    if (!info || info.error || info.summary || info.finish === "tool-calls") return;
    const { refuse } = await send("session.idle", id, { text: [...texts.values()].join("\n") }, ANSWER_TIMEOUT_MS);
    if (!refuse) return;
    // `opencode run` ends when the session first goes idle.
    if (closing || command === "run") return send("turn.over", id);
    const model = { providerID: info.providerID, modelID: info.modelID };
    const body = { agent: info.agent, model, variant: info.variant, parts: [{ type: "text", text: refuse }] };
    await client.session.promptAsync({ path: { id }, body });
  }

  function onEvent(type, { info, part, sessionID }) {
    if (type === "message.updated" && info.role === "assistant") {
      const last = replies.get(info.sessionID);
      if (last?.info.id === info.id) last.info = info;
      else if (!info.time?.completed) replies.set(info.sessionID, { info, texts: new Map() });
    } else if (type === "message.part.updated" && part.type === "text") {
      const last = replies.get(part.sessionID);
      if (last?.info.id === part.messageID) last.texts.set(part.id, part.text);
    } else if (type === "message.part.updated" && part.state?.status === "error") return onFailure(part);
    else if (type === "session.compacted") return send(type, sessionID);
    else if (type === "session.idle") return onIdle(sessionID);
  }

  return {
    async "chat.message"({ sessionID }, { message, parts }) {
      const plain = parts.map(({ text, synthetic }) => ({ text, synthetic }));
      const { append } = await send("chat.message", sessionID, { parts: plain });
      const id = `${parts.at(-1)?.id}x`; // parts are ordered by id
      if (append) parts.push({ id, sessionID, messageID: message.id, type: "text", text: append, synthetic: true });
    },

    async "tool.execute.before"({ sessionID, tool, callID }, { args }) {
      const { refuse } = await send("tool.execute.before", sessionID, { tool, callID, args });
      if (refuse) throw new Error(refuse);
    },

    async "tool.execute.after"({ sessionID, tool, callID, args }, result) {
      const { append } = await send("tool.execute.after", sessionID, { tool, callID, args, result });
      if (append && Array.isArray(result?.content)) result.content.push({ type: "text", text: append });
      else if (append && result) result.output = `${result.output}\n\n${append}`;
    },

    // Before each request. The messages are a copy, so what we said of a failure is added every time.
    async "experimental.chat.messages.transform"(_, { messages }) {
      for (const message of messages) {
        for (const part of message.parts.filter((part) => part.state?.status === "error")) {
          const reply = await (message === messages.at(-1) ? onFailure(part) : failures.get(part.id));
          if (reply?.append) part.state = { ...part.state, error: `${part.state.error}\n\n${reply.append}` };
        }
      }
    },

    // OpenCode's own variables cannot tell a copy that the agent starts from the user's.
    async "shell.env"(_, { env }) {
      env.DOT_REFLEX_AGENT_SHELL = "1";
    },

    async event({ event }) {
      const work = Promise.resolve(onEvent(event.type, event.properties ?? {})).catch((error) => notify(`${error}`));
      unfinished.add(work);
      await work;
      unfinished.delete(work);
    },

    async dispose() {
      closing = true;
      supervised.delete(directory);
      await Promise.all(unfinished);
    },
  };
};
