// One thread of a host, as `yomp hook` knows it. yomp decides; this only carries events and replies.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";

/**
 * @typedef {{ decision?: string, reason?: string, systemMessage?: string,
 *   hookSpecificOutput?: { additionalContext?: string }, yomp?: { goal_id: string, agent_id: string } }} Reply
 * @typedef {{ text?: string, notice?: string, bound?: boolean, failure?: string }} Answer
 *   `text` is for the model and `notice` for the person. `bound` means that the reply named a Goal.
 */

/** @type {string} */
export const program = JSON.parse(readFileSync(new URL("package.json", import.meta.url), "utf8")).yomp;

/** A host that `yomp run` launched is driven by it. */
export const managed = Boolean(process.env.YOMP_TURN_ID);

export const commandHelp = { description: "Keep this thread working on a Goal until yomp has verified it", hint: "[objective]" };

/** In milliseconds. A brief can wait for a check. */
const patience = 600_000;

/** What each host sets for its model's shell, and yomp takes to mean that thread's Agent. */
const markers = { pi: "PI_SESSION_ID", dsh: "DSH_SESSION_ID" };

const noTokens = () => ({ input_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0, output_tokens: 0 });

export class Thread {
  /** @type {Reply["yomp"]} */
  #bound;
  #uncharged = noTokens();
  /** @type {Promise<unknown>} */
  #latest = Promise.resolve();

  /**
   * @param {keyof typeof markers} host
   * @param {string} id
   * @param {string} [cwd]
   */
  constructor(host, id, cwd) {
    this.host = host;
    this.id = id;
    this.cwd = cwd;
  }

  spend(input = 0, cacheRead = 0, cacheWrite = 0, output = 0) {
    this.#uncharged.input_tokens += input;
    this.#uncharged.cache_read_tokens += cacheRead;
    this.#uncharged.cache_write_tokens += cacheWrite;
    this.#uncharged.output_tokens += output;
  }

  /**
   * yomp only reads at a start, so tokens wait for the next event.
   * @param {"startup" | "resume" | "compact"} source
   */
  start(source) {
    return this.#send({ hook_event_name: "SessionStart", source });
  }

  /** @param {string} prompt */
  prompt(prompt) {
    return this.#send({ hook_event_name: "UserPromptSubmit", prompt, usage: this.#takeTokens() });
  }

  /**
   * The person asked for yomp, so they hear if it fails.
   * @param {string} words
   */
  async command(words) {
    const answer = await this.prompt(`/yomp ${words}`);
    return { ...answer, notice: answer.notice ?? answer.failure };
  }

  stop() {
    return this.#send({ hook_event_name: "Stop", usage: this.#takeTokens() });
  }

  /**
   * Tells yomp of a tool call, of which it keeps only the name and a digest. An unbound thread starts no process for it.
   * @param {string} name
   * @param {object | undefined} input
   * @param {string} [subagent]
   */
  async called(name, input, subagent) {
    if (this.#bound) await this.#send({ hook_event_name: "PreToolUse", tool_name: name, agent_id: subagent, tool_input: input });
  }

  /** Tells yomp that the host has given up on a request. */
  async failed() {
    if (this.#bound) await this.#send({ hook_event_name: "StopFailure" });
  }

  /** Charges what no stop did, as after an interruption or a failed request. */
  async rest() {
    const usage = this.#takeTokens();
    await (Object.values(usage).some(Boolean) ? this.#send({ hook_event_name: "SessionEnd", usage }) : this.#latest);
  }

  /** What `yomp status` says of the thread's Goal. */
  async status() {
    const { stdout, stderr } = await this.#run(["status"], "", this.#env());
    return stdout || stderr;
  }

  /**
   * The server on which a tool acts as this thread's Agent.
   * @param {string} [tool]
   * @returns {import("./mcp.js").Server}
   */
  server(tool) {
    // To goal_create, a Goal's id would be the name of the new one.
    return { command: program, args: ["mcp"], cwd: this.cwd, env: { ...this.#env(), ...(tool === "goal_create" && { YOMP_GOAL_ID: "" }) } };
  }

  #env() {
    return { ...process.env, [markers[this.host]]: this.id, ...(this.#bound && { YOMP_GOAL_ID: this.#bound.goal_id, YOMP_AGENT_ID: this.#bound.agent_id }) };
  }

  #takeTokens() {
    const tokens = this.#uncharged;
    this.#uncharged = noTokens();
    return tokens;
  }

  /**
   * Events go one at a time, since the person can type while yomp prepares a brief.
   * @param {object} event
   */
  #send(event) {
    const answer = this.#latest.then(() => this.#hook(event));
    this.#latest = answer;
    return answer;
  }

  /**
   * @param {object} event
   * @returns {Promise<Answer>}
   */
  async #hook(event) {
    const { stdout, stderr } = await this.#run(["hook", "--host", this.host], JSON.stringify({ session_id: this.id, ...event }), process.env);
    /** @type {Reply} */
    let reply;
    try {
      reply = { ...JSON.parse(stdout) };
    } catch {
      return { failure: stderr };
    }
    this.#bound = reply.yomp ?? this.#bound;
    const text = reply.decision === "block" ? reply.reason : reply.hookSpecificOutput?.additionalContext;
    return { text, notice: reply.systemMessage, bound: Boolean(reply.yomp) };
  }

  /**
   * Never fails, so that the host carries on without yomp.
   * @param {string[]} args
   * @param {string} input
   * @param {NodeJS.ProcessEnv} env
   * @returns {Promise<{ stdout: string, stderr: string }>}
   */
  #run(args, input, env) {
    return new Promise((resolve, reject) => {
      const child = execFile(program, args, { cwd: this.cwd, env, timeout: patience, maxBuffer: Infinity, windowsHide: true }, (error, stdout, stderr) =>
        error && !stderr ? reject(error) : resolve({ stdout, stderr: stderr.trim() }));
      child.stdin?.on("error", () => {}).end(input);
    }).catch((error) => ({ stdout: "", stderr: `yomp: ${program} did not run (${error.code ?? error.signal}). Run \`yomp setup\` again.` }));
  }
}
