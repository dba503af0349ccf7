// Offers yomp's tools to Pi's model.
import { callTool, listTools } from "./mcp.js";

/**
 * @typedef {{ name: string, label: string, description: string, parameters: object,
 *   execute(id: string, args: object, signal?: AbortSignal): Promise<{ content: object[], details: object }> }} Tool
 * @typedef {{ registerTool(tool: Tool): void }} Registry
 */

/**
 * @param {Registry} pi
 * @param {string} prefix
 * @param {(tool?: string) => import("./mcp.js").Server} server
 */
export async function offerTools(pi, prefix, server) {
  for (const { name, description, inputSchema } of await listTools(server())) {
    pi.registerTool({
      name: prefix + name,
      label: prefix + name,
      description: `yomp: ${description}`,
      parameters: inputSchema,
      execute: async (_id, args, signal) => ({ content: [{ type: "text", text: await callTool(server(name), name, args, signal) }], details: {} }),
    });
  }
}
