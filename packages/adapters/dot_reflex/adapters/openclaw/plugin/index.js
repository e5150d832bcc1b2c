// Passes OpenClaw's hooks to `dot-reflex hook openclaw`, which does all the judging.
import { execFile } from "node:child_process";

// Both are above the command's own deadlines, so that it is the command that answers.
const TIMEOUT_MS = 60_000;
const ANSWER_TIMEOUT_MS = 600_000;
const CONTEXT_KEYS = ["sessionId", "sessionKey", "workspaceDir", "requester", "trigger", "inputProvenance"];

export default {
  id: "dot-reflex",
  name: "dot-reflex",
  register(api) {
    const [program, ...words] = api.pluginConfig?.command ?? ["dot-reflex", "hook", "openclaw"];
    const strict = api.pluginConfig?.strict === true;

    async function send(hook, { messages, ...event }, context, timeout = TIMEOUT_MS) {
      const ctx = Object.fromEntries(CONTEXT_KEYS.map((key) => [key, context?.[key]]));
      const mustAnswer = strict && hook === "before_tool_call";
      const options = mustAnswer ? [...words, "--strict"] : words;
      try {
        const input = JSON.stringify({ hook, event, ctx });
        const output = await new Promise((resolve, reject) => {
          const child = execFile(program, options, { timeout: timeout - 1000 }, (error, stdout, stderr) => {
            if (stderr) api.logger.warn(stderr.trim());
            return error ? reject(error) : resolve(stdout);
          });
          child.stdin.on("error", () => {}); // the callback reports a command that has gone
          child.stdin.end(input);
        });
        const { notice, ...result } = JSON.parse(output);
        if (notice) api.logger.warn(notice);
        return Object.keys(result).length ? result : undefined;
      } catch (error) {
        api.logger.error(`dot-reflex did not judge ${hook}; run \`dot-reflex doctor\`: ${error.message}`);
        const blockReason = "dot-reflex could not run, so this call is blocked. Ask the user to run `dot-reflex doctor`.";
        return mustAnswer ? { block: true, blockReason } : undefined;
      }
    }

    function forward(hook, timeoutMs = TIMEOUT_MS) {
      api.on(hook, (event, context) => send(hook, event, context, timeoutMs), { timeoutMs });
    }

    // The prompt is built again for a retry or a revision, and that is no new turn.
    const prompts = new Map();
    api.on(
      "before_prompt_build",
      (event, context) => {
        const turn = context?.runId ?? Symbol();
        if (!prompts.has(turn)) prompts.set(turn, send("before_prompt_build", event, context));
        if (prompts.size > 200) prompts.delete(prompts.keys().next().value);
        return prompts.get(turn);
      },
      { timeoutMs: TIMEOUT_MS },
    );

    forward("before_tool_call");
    forward("before_agent_finalize", ANSWER_TIMEOUT_MS);
    forward("agent_end");
    forward("after_compaction");
    forward("session_end");

    const reported = new Set();
    api.registerAgentToolResultMiddleware(
      async (event, context) => {
        reported.add(event.toolCallId);
        if (reported.size > 1000) reported.delete(reported.values().next().value);
        const reply = await send("tool_result", event, context);
        if (!reply?.append) return undefined;
        const content = [...(event.result?.content ?? []), { type: "text", text: reply.append }];
        return { result: { ...event.result, content } };
      },
      { runtimes: ["openclaw"] },
    );
    // For results that did not pass through the middleware.
    api.on("after_tool_call", async (event, context) => {
      if (!reported.delete(event.toolCallId)) await send("after_tool_call", event, context);
    });
  },
};
