// One person's first hour with the dashboard.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { audit, browser, click, door, errors, expectLogged, page, restart, see, yomp } from "./chromium.mjs";

// With no Goals there are three examples, and the page can be installed.
await page.goto(door.href);
await page.waitForURL(door.origin + "/");
assert.equal(await page.locator(".welcome .row").count(), 3);
assert.deepEqual((await (await browser.newCDPSession(page)).send("Page.getInstallabilityErrors")).installabilityErrors, []);
await audit();

// A Goal is reviewed before it exists, and a mistake loses nothing.
await page.keyboard.press("n");
await page.locator("[name=objective]").fill("Find the answer, 找到答案 " + "long".repeat(30));
await page.locator("[name=check]").fill("grep -q 42 answer");
await page.locator("[name=host]").selectOption("command");
await page.locator("[name=agent_cmd]").fill("sh agent.sh");
await page.locator("[name=max_turns]").fill("many");
await click("Preview");
await see(".alert", "must be a whole number");
expectLogged(/status of 400/);
await audit();
await page.locator("[name=max_turns]").fill("5");
await page.keyboard.press("Control+Enter");
await see("dd", "Billing");
assert.deepEqual(yomp("goal", "list").goals, []);
await audit();
await click("Start");

// It runs, and its output arrives as text.
await see(".state .badge", "Running");
const goal = page.url();
await audit();
await page.locator("#state a.row").click();
await see("#output pre", '<img src=x onerror="alert(1)"> thinking');
await see(".figures", "unknown");
await page.locator("#output pre").evaluate(({ firstChild }) => getSelection().setBaseAndExtent(firstChild, 1, firstChild, 4));
writeFileSync(process.env.HOME + "/go", "");
await see(".facts .badge", "Blocked");
await see("#output pre", "42");
assert.equal(await page.evaluate(() => String(getSelection())), "img");

// Home shows the Gate. A note that is being typed outlives changes from the command line, and a restart.
await page.keyboard.press("h");
await see("#needs-you", "Is it <b>42</b>?");
await audit();
await page.locator("#needs-you textarea").pressSequentially("Yes, ");
await restart("SIGTERM", () => yomp("gate", "open", "Unrelated?", "--reminder"));
await see("#needs-you", "Unrelated?");
await page.keyboard.type("go on");
await page.locator(".gate", { hasText: "Is it" }).getByRole("button", { name: "Approve" }).click();
await see("#landed .row", "Checked");
await click("Unrelated?", "link");
await audit();
await click("Reject");
await see(".badge", "Rejected");

// The diff and the proof.
await page.goto(goal);
await see(".state .badge", "Done");
await page.locator("#turns a.row").first().click();
await see(".diff .del", "-41");
await see(".diff .add", "+42");
await see("#brief", "APPROVED. Yes, go on");
await see(".figures", "1,200");
await audit();
await click("Results", "link");
await see(".files", "answer");
await audit();

// A setting is previewed. If it has moved meanwhile, nothing is applied and the draft stays.
await click("Settings", "link");
await click("Edit: Total Turns", "link");
await page.locator("#editor [name=value]").fill("12");
await click("Preview");
await see(".preview", "12");
yomp("goal", "configure", "--max-turns", "7");
await see("#max_turns > .value", "7");
await click("Apply");
await see(".alert", "nothing was applied");
expectLogged(/status of 409/);
assert.equal(await page.locator("#editor [name=value]").inputValue(), "12");
await audit();
await click("Preview");
await click("Apply");
await see("#max_turns > .value", "12");
await page.goto(door.origin + "/settings?edit=workers");
await page.locator("#editor [name=value]").fill("3");
await click("Preview");
await click("Apply");
await see("#workers > .source", "Machine");

// Todos are added and edited, and search reaches finished work. Reload and Back keep the view.
await page.goto(goal + "/todos/new");
await page.locator("[name=title]").fill("Tell everyone");
await page.locator("[name=assignee]").fill("ada");
await audit();
// The draft outlives an update that fails, and a change of language.
await page.route(page.url(), (route) => route.fulfill({ status: 500, body: "The store is down." }), { times: 1 });
const failed = page.waitForResponse((response) => response.status() === 500);
yomp("config", "set", "workers", "2");
await (await failed).finished();
await page.getByRole("button", { name: "中文" }).click();
await page.getByRole("button", { name: "English" }).click();
await see(".tabs", "Overview");
expectLogged(/status of 500/);
assert.equal(await page.locator("[name=title]").inputValue(), "Tell everyone");
await click("Add");
await click("Edit", "link");
await page.locator("[name=body]").fill("By post.");
const added = yomp("todo", "search", "everyone").todos[0].todo_id;
yomp("todo", "update", added, "--priority", "P0");
await click("Save");
await see("dd", "By post.");
await see(".facts .priority", "P0");
await click("Todos", "link");
await see("#column-open", "Tell everyone");
await audit();
await page.keyboard.press("/");
await page.keyboard.type("答案");
await page.keyboard.press("Enter");
await see(".pages", "1–1 of 1");
await page.reload();
await page.keyboard.press("j");
await page.keyboard.press("Enter");
await see("#diff", "+42");
await page.goBack();
await see(".pages", "1–1 of 1");

// Stop and resume, in Chinese.
await page.goto(goal);
await page.getByRole("button", { name: "中文" }).click();
await click("停止");
await see(".state .badge", "已停止");
assert.equal(yomp("status").goal.status, "stopped");
await audit();
await page.locator("button[value=resume]").click();
await see(".state .badge.is-queued");
assert.deepEqual(errors, []);
await browser.close();
process.exit();
