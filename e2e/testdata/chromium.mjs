// A served project and a browser on it, for the stories beside this file. They run in the project, with yomp on the PATH.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const [modules, executablePath, browsersPath] = process.argv.slice(2);
const require = createRequire(modules + "/");
const axe = readFileSync(require.resolve("axe-core/axe.min.js"), "utf8");
export const yomp = (...args) => JSON.parse(execFileSync("yomp", [...args, "--format", "json"]));

let server;
async function serve(port) {
  server = spawn("yomp", ["serve", "--port", port], { stdio: ["ignore", "pipe", "inherit"] });
  return new URL(String((await once(server.stdout, "data"))[0]));
}
process.on("exit", () => server.kill());
export const door = await serve("0");

// A profile of its own, since nothing can be installed from a private window.
export const browser = await require("playwright-core").chromium.launchPersistentContext(process.env.HOME + "/profile", {
  executablePath, viewport: { width: 1280, height: 800 }, reducedMotion: "reduce", env: { ...process.env, PATH: browsersPath },
});
export const page = browser.pages()[0];
page.setDefaultTimeout(60_000);
export let errors = [];
page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
page.on("pageerror", (error) => errors.push(String(error)));
page.on("dialog", (dialog) => errors.push("a script ran: " + dialog.message()) && dialog.dismiss());

export const click = (name, role = "button") => page.locator("main").getByRole(role, { name, exact: true }).click();
export const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
/** Chromium itself logs a refused form and a lost connection. */
export function expectLogged(pattern) {
  assert.ok(errors.some((error) => pattern.test(error)), `nothing like ${pattern} in ${errors}`);
  errors = errors.filter((error) => !pattern.test(error));
}

/** Audits the page as it stands: light on a desktop, and dark on a phone. */
export async function audit() {
  await page.waitForLoadState();
  await page.evaluate(axe);
  for (const [colorScheme, width] of [["dark", 390], ["light", 1280]]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ["violations"], preload: false }));
    const serious = violations.filter((v) => v.impact === "serious" || v.impact === "critical").map((v) => [v.id, ...v.nodes.map((n) => n.html + n.failureSummary)]);
    assert.deepEqual(serious, [], `${page.url()}, ${colorScheme}: ${serious}`);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${page.url()} is wider than ${width}`);
  }
  assert.deepEqual(errors, []);
}

/** Ends the server with a signal, and starts another in its place. */
export async function restart(signal, meanwhile) {
  server.kill(signal);
  await once(server, "exit");
  await see("#offline");
  await meanwhile();
  await serve(door.port);
  await page.locator("#offline").waitFor({ state: "hidden" });
  errors = errors.filter((error) => !error.includes("net::ERR_"));
}
