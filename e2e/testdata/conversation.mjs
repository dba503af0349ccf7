// One conversation with the steward. The model's answers go by the tag in each message.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { audit, browser, click, door, errors, expectLogged, page, restart, see, yomp } from "./chromium.mjs";

const host = process.argv[5];
const release = (name) => writeFileSync(process.env.HOME + "/" + name, "");
async function say(text, button = "Send") {
  await page.locator("#composer textarea").fill(text);
  await Promise.all([page.waitForEvent("load"), click(button)]);
}

// A reply is shown as it comes. Messages queue behind it, and one can be taken back.
await page.goto(door.href);
await page.waitForURL(door.origin + "/");
await page.goto(door.origin + "/chat");
await page.locator("[name=host]").selectOption(host);
await say("How do things stand? [tag:stream]");
await see("[data-stream]", "The <b>start</b>,");
await say("And then? [tag:queued]");
await say("Never mind. [tag:cancelled]");
await page.locator("#queue article", { hasText: "Never mind" }).getByRole("button", { name: "Cancel" }).click();
await see(".person.cancelled", "Never mind");
await see("#queue article", "And then?");
release("streamed");
await see(".reply.complete", "The <b>start</b>, and the end.");
await see(".reply.complete", "Second answer.");

// A steer reaches the reply that is under way. Codex drops its request for it; Claude Code waits for the model.
await say("Count. [tag:count]");
await see("[data-stream]", "One,");
await say("In French. [tag:french]", "Steer");
if (host === "claude") {
  await see(".steer.sending");
  await page.waitForTimeout(500);
  release("steered");
}
await see(".steer.delivered", "In French.");
await see(".reply.complete", "Un, deux.");

// What an interrupted reply had written is not shown as an answer.
await say("Ramble. [tag:ramble]");
await see("[data-stream]", "Half an answer");
await click("Interrupt");
await see(".reply.interrupted .alert", "You interrupted this reply.");
assert.equal(await page.getByText("Half an answer").isVisible(), false);

// A bad file refuses the message and keeps its text. Good ones preview, and come back byte for byte.
await page.locator("[name=attach]").setInputFiles({ name: "old.txt", mimeType: "text/plain", buffer: Buffer.from("caf\xe9", "latin1") });
await say("Read these. [tag:files]");
await see("#problem", "not valid UTF-8");
expectLogged(/status of 400/);
const files = [
  { name: "notes.md", mimeType: "text/markdown", buffer: Buffer.from("\ufeff# <i>Notes</i>\r\n" + "a line\r\n".repeat(9000) + "笔记 ends here") },
  { name: "dot.png", mimeType: "image/png", buffer: await page.screenshot({ clip: { x: 0, y: 0, width: 32, height: 32 } }) },
];
await page.locator("[name=attach]").setInputFiles(files);
await click("Send");
await see(".reply.complete", "I have read them.");
for (const [i, { name, buffer }] of files.entries()) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "Download" }).nth(i).click()]);
  assert.equal(download.suggestedFilename(), name);
  assert.ok(readFileSync(await download.path()).equals(buffer), name + " has changed");
}
await page.locator(".message img").scrollIntoViewIfNeeded();
await page.waitForFunction(() => document.querySelector(".message img").naturalWidth === 32);
await click("notes.md", "link");
await see("main", "# <i>Notes</i>");
await page.goBack();

// A card does nothing until it is confirmed, and a request's answer comes back here.
await say("Get going. [tag:act]");
await see(".reply.complete", "It is on its way.");
assert.ok(!yomp("todo", "list").todos.some((todo) => todo.title === "Write the notes"));
await click("Confirm");
await see(".message.confirmed");
yomp("inbox", "reply", yomp("inbox", "status").requests[0].request_id, "No faults.", "--agent-id", "reviewer");
await see(".message.answer", "No faults.");

// The server is killed in mid-reply, with a message in the queue.
await say("Once more. [tag:doomed]");
await see("[data-stream]", "Cut off");
await say("Are you there? [tag:survivor]");
await restart("SIGKILL", () => {});
await see(".reply.complete", "Still here.");
await see(".reply.interrupted", "Cut off");
assert.equal(await page.locator(".person.sent").count(), 8);
if (host === "claude") await audit(); // the page is the same for both
assert.deepEqual(errors, []);
await browser.close();
process.exit();
