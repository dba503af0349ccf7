// Sends the installed plugin the events that dsh would, with the real yomp behind it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

const on = {}, commands = {}, tools = {};
let dispose;
const { apply } = await import(`${process.env.HOME}/.dsh/yomp/dsh.js`);
await apply({
  on: (name, listener) => (on[name] = listener),
  effect: (start) => (dispose = start()),
  commands: { register: (command) => (commands[command.name] = command.handler) },
  tools: { register: (tool) => (tools[tool.name] = tool.execute) },
});

const textOf = (message) => message.content[0].text;

function create(id, header = {}) {
  const steered = [], shown = [];
  const agent = { session: { id, header, append: (_type, message) => shown.push(textOf(message)) }, steer: (message) => steered.push(textOf(message)) };
  on["agent/created"]({ agent });
  return { agent, steered, shown };
}

/** Gives what the plugin adds to a step. */
async function step(agent, kind, text) {
  const messages = [{ content: [{ type: "text", text }], source: { kind } }];
  const entered = await on["agent/pre-step"]({ agent, messages }, async () => ({ kind: "enter", messages }));
  return entered.messages.slice(1).map(textOf).join();
}

const spend = (agent, usage) => Array.fromAsync(on["llm/stream"]({ sessionId: agent.session.id }, () => [{ usage }]));
const stop = (agent) => on["agent/turn-stopping"]({ agent });

const { agent, steered, shown } = create("session-11111111");
assert.match((await commands.yomp({ agent, rawInput: "" })).text, /no unfinished Goal/);
assert.deepEqual(steered, []);
assert.match((await commands.yomp({ agent, rawInput: " Port it; $(true)" })).text, /works on Goal/);
const [turn] = steered[0].match(/yomp Turn \w+/);
assert.ok(steered.pop().includes("Port it; $(true)"));
await tools.yomp_todo_add({ title: "Port the writer" }, { agent });
await assert.rejects(tools.yomp_todo_add({}, { agent }), /title/);

// Equal calls show as a repetition, and a failed turn as an error.
const diagnosis = async () => {
  on["agent/status"]({ agent, status: "idle" });
  await dispose();
  return JSON.parse(execFileSync("yomp", ["diagnose", "--format", "json"], { encoding: "utf8" })).state;
};
for (const _ of [1, 2, 3]) on["session/event"](agent.session, { type: "tool/call", data: { name: "bash", arguments: '{"command":"ls"}' } });
assert.equal(await diagnosis(), "repeating");
on["session/event"](agent.session, { type: "turn/end", data: { reason: { kind: "error" } } });
assert.equal(await diagnosis(), "error");

// A plugin's own messages do not pause, and a compaction puts the Turn back.
assert.equal(await step(agent, "plugin", "A reminder"), "");
on["session/event"](agent.session, { type: "compaction/summary" });
assert.ok((await step(agent, "plugin", "A reminder")).includes(`You hold ${turn}`));

// A subagent's tokens are the thread's, but not its prompts or stops. Another thread's are neither.
const helper = create("session-22222222", { origin: "subagent", parentSession: agent.session.id });
const other = create("session-33333333");
await spend(helper.agent, { inputTokens: 1, outputTokens: 10 });
await spend(other.agent, { inputTokens: 50_000, outputTokens: 0 });
for (const bystander of [helper, other]) {
  assert.equal(await step(bystander.agent, "user", "Hello"), "");
  await stop(bystander.agent);
  assert.deepEqual([...bystander.steered, ...bystander.shown, ...shown], []);
}

await tools.yomp_done({}, { agent });
await stop(agent);
assert.match(steered.pop(), /Port the writer/);

await step(agent, "user", "What time is it?");
assert.match(shown.pop(), /paused/);
await stop(agent);
assert.deepEqual(steered, []);
assert.match((await commands["yomp-status"]({ agent })).text, /1 running/);

await commands.yomp({ agent, rawInput: "" });
await tools.yomp_done({}, { agent });
await stop(agent);
assert.match(shown.pop(), /done/);

// An interrupted reply has no stop.
await spend(agent, { inputTokens: 0, outputTokens: 0, cacheReadTokens: 100, cacheWriteTokens: 1000 });
on["agent/status"]({ agent, status: "idle" });
await dispose();
