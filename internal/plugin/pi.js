// /yomp in Pi: passes Pi's events to `yomp hook`, and its replies back.
// @ts-expect-error Pi supplies this module, and by this name in old versions too.
import { VERSION } from "@mariozechner/pi-coding-agent";
import { offerTools } from "./pi-tools.js";
import { commandHelp, managed, Thread } from "./thread.js";

/**
 * The parts of Pi's extension interface that are used here.
 * @typedef {{ input: number, cacheRead: number, cacheWrite: number, output: number }} Usage
 * @typedef {{ cwd: string, hasUI: boolean, ui: { notify(text: string): void }, waitForIdle(): Promise<void>,
 *   sessionManager: { getSessionId(): string, getEntries(): { usage?: Usage, message?: { usage?: Usage } }[] } }} Context
 * @typedef {{ source: string, text: string, outcome: string, willRetry?: boolean, toolName: string, args?: object }} Event
 * @typedef {import("./pi-tools.js").Registry & {
 *   on(event: string, handler: (event: Event, ctx: Context) => unknown): void,
 *   events: { on(name: string, handler: (copy: { spare: boolean }) => void): void, emit(name: string, copy: object): void },
 *   registerCommand(name: string, command: { description: string, handler(words: string, ctx: Context): Promise<void> }): void,
 *   sendMessage(message: object, options: { triggerTurn: boolean }): void }} Pi
 */

/** @param {Pi} pi */
export default function (pi) {
  if (managed || isSpare(pi)) return;
  const [major, minor] = VERSION.split(".").map(Number);
  if (major > 0 || minor >= 87) return attach(pi);
  const outdated = `yomp: /yomp needs Pi 0.87 or later, and this is ${VERSION}. Install @earendil-works/pi-coding-agent in its place.`;
  pi.registerCommand("yomp", { ...commandHelp, handler: async (_words, ctx) => show(ctx, outdated) });
}

/**
 * Pi loads both the person's copy and a project's, and two would count every token twice.
 * @param {Pi} pi
 */
function isSpare(pi) {
  const self = { spare: false };
  pi.events.emit("yomp:loading", self);
  pi.events.on("yomp:loading", (copy) => (copy.spare = true));
  return self.spare;
}

/**
 * @param {Context} ctx
 * @param {string} notice
 */
function show(ctx, notice) {
  if (ctx.hasUI) ctx.ui.notify(notice);
  else console.error(notice);
}

/** @param {Pi} pi */
function attach(pi) {
  /** @type {Thread} */
  let thread;
  let counted = 0; // entries of the session
  let replying = false;
  let hasTools = false;

  /**
   * Brings the thread's tokens up to date. Pi's entries also hold those of summaries and subagents.
   * @param {Context} ctx
   */
  function metered(ctx) {
    const entries = ctx.sessionManager.getEntries();
    for (const entry of entries.slice(counted)) {
      const usage = entry.usage ?? entry.message?.usage;
      if (usage) thread.spend(usage.input, usage.cacheRead, usage.cacheWrite, usage.output);
    }
    counted = entries.length;
    return thread;
  }

  /**
   * @param {Context} ctx
   * @param {import("./thread.js").Answer} answer
   * @param {boolean} [triggerTurn] whether the text is reason enough for a request to the model
   */
  async function relay(ctx, { text, notice, bound }, triggerTurn = false) {
    if (notice) show(ctx, notice);
    // Only now, so that other threads do not pay for the list. Without it, the brief's commands still work.
    if (bound && !hasTools) hasTools = await offerTools(pi, "yomp_", (tool) => thread.server(tool)).then(() => true, () => false);
    if (text) pi.sendMessage({ customType: "yomp", content: text, display: true }, { triggerTurn });
  }

  pi.registerCommand("yomp", {
    ...commandHelp,
    async handler(words, ctx) {
      const answer = await metered(ctx).command(words);
      await relay(ctx, answer.bound ? answer : { notice: answer.notice }, true);
      if (!ctx.hasUI) await ctx.waitForIdle(); // or pi --print would exit
    },
  });
  pi.registerCommand("yomp-status", { description: "Show where the Goal stands", handler: async (_words, ctx) => show(ctx, await thread.status()) });

  pi.on("session_start", async (_event, ctx) => {
    thread = new Thread("pi", ctx.sessionManager.getSessionId(), ctx.cwd);
    counted = ctx.sessionManager.getEntries().length;
    await relay(ctx, await thread.start("resume"));
  });
  pi.on("input", async ({ source, text }, ctx) => {
    if (source !== "extension") await relay(ctx, await metered(ctx).prompt(text));
  });
  pi.on("agent_start", () => void (replying = true));
  pi.on("agent_end", () => void (replying = false));
  pi.on("tool_execution_start", ({ toolName, args }) => thread.called(toolName, args));
  pi.on("session_compact", async ({ willRetry }, ctx) => relay(ctx, await thread.start("compact"), replying || willRetry));
  // Another branch of the conversation may hold none of the briefs.
  pi.on("session_tree", async (_event, ctx) => relay(ctx, await thread.start("compact")));
  pi.on("agent_before_settle", async ({ outcome }, ctx) => {
    if (outcome === "error") await thread.failed();
    if (outcome !== "completed") return;
    const answer = await metered(ctx).stop();
    await relay(ctx, answer);
    if (answer.text) return { continue: true };
  });
  pi.on("agent_settled", (_event, ctx) => metered(ctx).rest());
  pi.on("session_shutdown", (_event, ctx) => thread && metered(ctx).rest());
}
