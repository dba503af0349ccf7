// /yomp in DeepSeek Harness: passes its events to `yomp hook`, and the replies back.
import { randomUUID } from "node:crypto";
import { callTool, listTools } from "./mcp.js";
import { commandHelp, managed, program, Thread } from "./thread.js";

/**
 * The parts of dsh's plugin interface that are used here.
 * @typedef {{ content: { type: string, text?: string }[], source: { kind: string } }} Message
 * @typedef {{ id: string, header: { cwd?: string, origin?: string, parentSession?: string },
 *   append(type: string, message: Message, options: object): void }} Session
 * @typedef {{ session: Session, steer(message: Message): void }} Agent
 * @typedef {{ kind: string, messages: Message[] }} Step
 * @typedef {{ usage?: { inputTokens: number, cacheReadTokens?: number, cacheWriteTokens?: number, outputTokens: number } }} Chunk
 * @typedef {{
 *   "agent/created": (event: { agent: Agent }) => void,
 *   "agent/disposed": (event: { agent: Agent }) => void,
 *   "agent/status": (event: { agent: Agent, status: string }) => void,
 *   "agent/pre-step": (event: { agent: Agent, messages: Message[] }, next: () => Promise<Step>) => Promise<Step>,
 *   "agent/turn-stopping": (event: { agent: Agent }) => Promise<void>,
 *   "session/event": (session: Session, event: { type: string, data?: { name: string, arguments: string, reason?: { kind: string } } }) => void,
 *   "llm/stream": (request: { sessionId?: string }, next: () => AsyncIterable<Chunk>) => AsyncIterable<Chunk> }} Events
 * @typedef {{ name: string, description: string, input?: object,
 *   handler(call: { agent: Agent, rawInput: string }): Promise<{ kind: string, text?: string }> }} Command
 * @typedef {{ name: string, description: string, parameters: object, output: { schema: object, render(args: object, text: string): object[] },
 *   execute(args: object, call: { agent: Agent, signal: AbortSignal }): Promise<string> }} Tool
 * @typedef {{ on<Name extends keyof Events>(name: Name, listener: Events[Name]): void, effect(start: () => () => unknown): void,
 *   commands: { register(command: Command): void }, tools: { register(tool: Tool): void } }} Context
 */

export const name = "yomp";
export const inject = ["commands", "tools"];

/** @param {Context} ctx */
export async function apply(ctx) {
  if (managed) return;
  /** @type {Map<string | undefined, Thread>} by session; a subagent has its parent's */
  const threads = new Map();
  /** @type {WeakMap<Session, "compact" | null>} why a session must be told again where it stands; absent if it never was */
  const forgot = new WeakMap();

  /** @param {Agent} agent */
  function threadOf({ session: { id, header } }) {
    const parent = header.origin === "subagent" ? threads.get(header.parentSession) : undefined;
    const thread = threads.get(id) ?? parent ?? new Thread("dsh", id, header.cwd);
    threads.set(id, thread);
    return thread;
  }

  /**
   * Comes before any other event, since a brief may build on what the thread was told.
   * @param {Agent} agent
   */
  async function recall(agent) {
    const source = forgot.has(agent.session) ? forgot.get(agent.session) : "resume";
    forgot.set(agent.session, null);
    return source ? (await threadOf(agent).start(source)).text : undefined;
  }

  ctx.commands.register({
    name: "yomp",
    description: commandHelp.description,
    input: { hint: commandHelp.hint },
    async handler({ agent, rawInput }) {
      const recalled = await recall(agent);
      const { text, notice, bound, failure } = await threadOf(agent).command(rawInput);
      if (bound) agent.steer(message([recalled, text]));
      else if (recalled) forgot.delete(agent.session); // the model has yet to hear it
      return { kind: failure ? "error" : "success", text: notice };
    },
  });
  ctx.commands.register({
    name: "yomp-status",
    description: "Show where the Goal stands",
    handler: async ({ agent }) => ({ kind: "success", text: await threadOf(agent).status() }),
  });

  ctx.on("agent/created", ({ agent }) => void threadOf(agent));
  ctx.on("agent/disposed", ({ agent }) => void threads.delete(agent.session.id));
  ctx.on("session/event", (session, { type, data }) => {
    const thread = threads.get(session.id), subagent = session.header.origin === "subagent" ? session.id : undefined;
    if (type === "tool/call" && data) void thread?.called(data.name, parsed(data.arguments), subagent);
    if (type === "turn/end" && data?.reason?.kind === "error" && !subagent) void thread?.failed();
    if (type === "compaction/summary") forgot.set(session, "compact");
  });
  ctx.on("agent/pre-step", async ({ agent, messages }, next) => {
    const step = await next(); // which may compact
    if (step.kind !== "enter" || agent.session.header.origin === "subagent") return step;
    const texts = [await recall(agent)];
    // The headless profile has no commands, and there /yomp comes this way too.
    for (const { content } of messages.filter(({ source }) => source.kind === "user")) {
      const { text, notice } = await threadOf(agent).prompt(content.map((part) => part.text ?? "").join("\n"));
      texts.push(text);
      if (notice) show(agent, notice);
    }
    return texts.some(Boolean) ? { ...step, messages: [...step.messages, message(texts)] } : step;
  });
  ctx.on("agent/turn-stopping", async ({ agent }) => {
    if (agent.session.header.origin === "subagent") return;
    const recalled = await recall(agent);
    const { text, notice } = await threadOf(agent).stop();
    if (text) agent.steer(message([recalled, text]));
    else if (recalled) forgot.delete(agent.session);
    if (notice) show(agent, notice);
  });

  // Here the tokens of summaries and subagents pass too.
  ctx.on("llm/stream", async function* ({ sessionId }, next) {
    for await (const chunk of next()) {
      const { usage } = chunk;
      if (usage) threads.get(sessionId)?.spend(usage.inputTokens, usage.cacheReadTokens, usage.cacheWriteTokens, usage.outputTokens);
      yield chunk;
    }
  });
  /** @type {Promise<unknown>} */
  let resting = Promise.resolve();
  ctx.on("agent/status", ({ agent, status }) => {
    const thread = threadOf(agent);
    if (status === "idle") resting = resting.then(() => thread.rest());
  });
  ctx.effect(() => () => resting);

  // dsh lists the tools before it shows a plugin the prompt, so every thread has them.
  for (const tool of await listTools({ command: program, args: ["mcp"] }).catch(() => [])) {
    ctx.tools.register({
      name: `yomp_${tool.name}`,
      description: `yomp: ${tool.description}`,
      parameters: tool.inputSchema,
      output: { schema: { type: "string" }, render: (_args, text) => [{ type: "text", text }] },
      execute: (args, { agent, signal }) => callTool(threadOf(agent).server(tool.name), tool.name, args, signal),
    });
  }
}

/**
 * A model's arguments need not be an object, or even JSON.
 * @param {string} text
 */
function parsed(text) {
  try {
    return { ...JSON.parse(text) };
  } catch {
    return { text };
  }
}

/**
 * @param {(string | undefined)[]} texts
 * @param {object} [form]
 */
function message(texts, form) {
  const content = [{ type: "text", text: texts.filter(Boolean).join("\n\n") }];
  return { id: randomUUID(), role: "user", content, source: { kind: "plugin", plugin: name, ...form } };
}

/**
 * The browser shows the conversation, and the headless profile only its last reply.
 * @param {Agent} agent
 * @param {string} notice
 */
function show(agent, notice) {
  console.error(notice);
  agent.session.append("user/message", message([notice], { form: "notice", summary: notice.slice(0, 120) }), { surfaceOp: "append" });
}
