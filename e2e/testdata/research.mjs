// The owner follows a finding to its source, searches, compares two versions and exports, on a desktop and on a phone.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { audit, browser, click, door, errors, page, see } from "./chromium.mjs";

await page.goto(door.href);
await page.locator(".sidebar .goals a").first().click();
await click("Research", "link");
const home = page.url();
for (const width of [1280, 390]) {
  const look = async () => {
    if (width === 390) await audit(); // which tries both widths
    await page.setViewportSize({ width, height: 800 });
  };
  await page.goto(home);
  await see("#findings", "解析器 <b>dominates</b>");
  await see("#analyses", "Model-labelled");
  await look();
  await page.locator("#analyses .cite").first().click();
  await see("#cited", "独特输出");
  assert.ok(await page.locator("#cited").evaluate((line) => line.getBoundingClientRect().bottom < innerHeight));
  await look();

  await page.goto(home);
  await page.locator("#analyses a.row").first().click();
  await see("#episodes", "Evidence used");
  await look();

  await page.goto(home);
  await click("Graph", "link");
  await see(".graph .node", "Where does the time go?");
  await look();
  await page.getByRole("searchbox").fill("独特");
  await page.keyboard.press("Enter");
  await see("#originals", "独特输出");
  await page.getByRole("searchbox").fill("解析");
  await page.keyboard.press("Enter");
  await see("#records", "解析器");
  await look();
  await page.locator("#records a").first().click();
  await see(".diff .del", "Title: 解析器 may matter");
  await page.getByLabel("From").selectOption("1");
  await click("Compare");
  await see(".diff .del", "Title: A first guess");
  await look();

  await page.goto(home);
  for (const name of ["Export as Markdown", "JSON"]) {
    const [download] = await Promise.all([page.waitForEvent("download"), click(name, "link")]);
    const text = readFileSync(await download.path(), "utf8");
    assert.ok(text.includes("A first guess") && text.includes("独特输出"), text);
    if (name === "JSON") assert.equal(JSON.parse(text).records.at(-1).title, "解析器 <b>dominates</b>");
  }
}
assert.deepEqual(errors, []);
await browser.close();
process.exit();
