// Loaded into Pi for one managed Turn.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

/**
 * The parts of Pi's extension interface, and of MCP, that are used here.
 * @typedef {{ message: { stopReason?: string, httpStatus?: number } }} Event
 * @typedef {{ type: string, text?: string }[]} Content
 * @typedef {{ name: string, label: string, description: string, parameters: object,
 *   execute(id: string, args: object): Promise<{ content: Content, details: object }> }} Tool
 * @typedef {{ on(event: string, handler: (event: Event) => unknown): void, registerTool(tool: Tool): void }} Pi
 * @typedef {{ tools: { name: string, description?: string, inputSchema: object }[], content: Content, isError?: boolean }} Result
 * @typedef {{ result?: Result, error?: { message: string } }} Answer
 */

/** @param {Pi} pi */
export default async function (pi) {
  reportStatus(pi);
  // Pi reports no usage for a summary. A full thread ends instead, and the next brief starts a fresh one.
  pi.on("session_before_compact", () => ({ cancel: true }));
  const [command, ...args] = JSON.parse(process.env.YOMP_PI_TOOLS ?? "[]");
  if (command) await offerTools(pi, connect(command, args));
}

/**
 * Pi describes a failed request only in prose, so this adds its HTTP status: 0 if no whole answer came.
 * @param {Pi} pi
 */
function reportStatus(pi) {
  const fetch = globalThis.fetch;
  /** @type {number | undefined} */
  let status;
  globalThis.fetch = async (...request) => {
    status = 0;
    const response = await fetch(...request);
    if (!response.ok) status = response.status;
    return response;
  };
  pi.on("message_end", ({ message }) => {
    if (message.stopReason === "error") message.httpStatus = status;
  });
}

/**
 * Pi has no MCP client.
 * @param {Pi} pi
 * @param {ReturnType<typeof connect>} server
 */
async function offerTools(pi, server) {
  await server.call("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "pi", version: "1" } });
  server.send({ method: "notifications/initialized" });
  for (const { name, description = name, inputSchema } of (await server.call("tools/list", {})).tools) {
    pi.registerTool({
      name,
      label: name,
      description: `yomp: ${description}`,
      parameters: inputSchema,
      async execute(_id, args) {
        const { content, isError } = await server.call("tools/call", { name, arguments: args });
        if (isError) throw new Error(content.map((part) => part.text).join("\n"));
        return { content, details: {} };
      },
    });
  }
  pi.on("session_shutdown", server.close);
}

/**
 * @param {string} command
 * @param {string[]} args
 */
function connect(command, args) {
  const child = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
  /** @type {Map<number, (answer: Answer) => void>} */
  const waiting = new Map();
  /** @type {Promise<Answer>} */
  const gone = new Promise((resolve) => child.on("error", resolve).on("close", resolve)).then(() => ({ error: { message: "yomp's tools are out of reach." } }));
  child.stdin.on("error", () => {}); // gone says so
  createInterface({ input: child.stdout }).on("line", (line) => {
    const answer = JSON.parse(line);
    if (!answer.method) waiting.get(answer.id)?.(answer);
  });
  /** @param {object} message */
  const send = (message) => child.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
  /**
   * @param {string} method
   * @param {object} params
   */
  async function call(method, params) {
    const id = waiting.size + 1;
    /** @type {Promise<Answer>} */
    const answer = new Promise((resolve) => waiting.set(id, resolve));
    send({ id, method, params });
    const { result, error } = await Promise.race([answer, gone]);
    if (!result) throw new Error(error?.message);
    return result;
  }
  return { send, call, close: () => void child.kill() };
}
