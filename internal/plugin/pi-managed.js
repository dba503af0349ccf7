// Loaded into Pi for one managed Turn.
// @ts-expect-error Pi supplies this module, and by this name in old versions too.
import { isContextOverflow } from "@mariozechner/pi-ai";
import { offerTools } from "./pi-tools.js";

/**
 * The parts of Pi's extension interface that are used here.
 * @typedef {{ message: { stopReason?: string, httpStatus?: number, contextFull?: boolean } }} Event
 * @typedef {import("./pi-tools.js").Registry & { on(event: string, handler: (event: Event) => unknown): void }} Pi
 */

/** @param {Pi} pi */
export default async function (pi) {
  explainFailures(pi);
  // Not every Pi reports what a summary costs. A full thread ends instead, and the next brief starts a fresh one.
  pi.on("session_before_compact", () => ({ cancel: true }));
  const [command, ...args] = JSON.parse(process.env.YOMP_PI_TOOLS ?? "[]");
  if (command) await offerTools(pi, "", () => ({ command, args }));
}

/**
 * Pi describes a failed request only in prose, so this adds whether the context
 * was full, and the HTTP status: 0 if no whole answer came.
 * @param {Pi} pi
 */
function explainFailures(pi) {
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
    if (message.stopReason !== "error") return;
    message.httpStatus = status;
    message.contextFull = isContextOverflow(message);
  });
}
