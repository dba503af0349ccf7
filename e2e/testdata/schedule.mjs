// The owner sets up a weekly report for the coming minute in Shanghai, and reads it in its conversation.
import assert from "node:assert/strict";
import { audit, browser, click, door, errors, expectLogged, page, see, yomp } from "./chromium.mjs";

await page.goto(door.href);
await page.locator(".sidebar .goals a").first().click();
await click("Reports", "link");
await see("#landed", "Make <b>answer</b>");
await click("Schedules", "link");

// A refusal keeps the draft, and so does a change from elsewhere.
await page.getByLabel("Name").fill("mondays");
await page.getByLabel("Time zone").fill("Asia/Shangai");
await click("Add");
await see("#problem", "There is no time zone");
expectLogged(/400/);
await page.getByLabel("Time zone").fill("Asia/Shanghai");
yomp("gate", "open", "Ship it?");
await see(".sidebar .count", "1");
await audit();

const due = new Date(Date.now() + 70_000);
const there = (options) => due.toLocaleString("en-GB", { timeZone: "Asia/Shanghai", ...options });
await page.getByLabel("Weekday").selectOption(there({ weekday: "short" }).toLowerCase());
await page.locator("[name=time]").fill(there({ hour: "2-digit", minute: "2-digit" }));
await click("Add");
await see("#schedule-mondays", `Every ${there({ weekday: "long" })} at ${there({ hour: "2-digit", minute: "2-digit" })}`);
await audit();

await click("Its conversation", "link");
await page.locator(".message.report").waitFor({ timeout: 90_000 });
await see(".message.report", "Make <b>answer</b> (checked by test -f answer");
await see(".message.report", "Ship it?");
await audit();
await click("Open as a page", "link");
await see("#period", "Delivered");
await audit();

await click("Schedules", "link");
await click("Pause");
await see("#schedule-mondays", "Paused");
assert.equal(await page.locator("#periods .row").count(), 1);
assert.equal(yomp("status").spent.turns, 1);
assert.deepEqual(errors, []);
await browser.close();
process.exit();
