// A client of yomp's MCP server. Each request has a server of its own, so none is left to look after.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

/**
 * @typedef {{ command: string, args: string[], cwd?: string, env?: NodeJS.ProcessEnv }} Server
 * @typedef {{ name: string, description: string, inputSchema: object }} Tool
 * @typedef {{ tools: Tool[], content: { text: string }[], isError?: boolean }} Result
 */

/** @param {Server} server */
export async function listTools(server) {
  return (await request(server, "tools/list", {})).tools;
}

/**
 * Gives the tool's answer, and throws its refusal.
 * @param {Server} server
 * @param {string} name
 * @param {object} args
 * @param {AbortSignal} [signal]
 */
export async function callTool(server, name, args, signal) {
  const { content, isError } = await request(server, "tools/call", { name, arguments: args }, signal);
  const text = content.map((part) => part.text).join("\n");
  if (isError) throw new Error(text);
  return text;
}

/**
 * @param {Server} server
 * @param {string} method
 * @param {object} params
 * @param {AbortSignal} [signal]
 * @returns {Promise<Result>}
 */
function request({ command, args, cwd, env }, method, params, signal) {
  return new Promise((resolve, reject) => {
    const child = spawn(command, args, { cwd, env, signal, windowsHide: true });
    let complaint = "";
    child.stderr.on("data", (text) => (complaint += text));
    child.stdin.on("error", () => {}); // close says so
    child.on("error", reject).on("close", () => reject(new Error(`yomp's tools are out of reach. ${complaint}`)));

    /** @param {object} message */
    const send = (message) => child.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
    send({ id: "hello", method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "yomp-plugin", version: "1" } } });
    createInterface({ input: child.stdout }).on("line", (line) => {
      const answer = parse(line);
      if (answer.method) return;
      if (answer.id === "hello" && answer.result) {
        send({ method: "notifications/initialized" });
        send({ id: "request", method, params });
        return;
      }
      child.stdin.end();
      if (answer.result) resolve(answer.result);
      else reject(new Error(answer.error?.message));
    });
  });
}

/**
 * A throw in a stream's listener would end the host.
 * @param {string} line
 * @returns {{ id?: string, method?: string, result?: Result, error?: { message: string } }}
 */
function parse(line) {
  try {
    return { ...JSON.parse(line) };
  } catch {
    return { error: { message: `yomp's tools answered: ${line}` } };
  }
}
