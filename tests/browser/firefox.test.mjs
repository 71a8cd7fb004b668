// A smoke test of the HTML report in headless Firefox. PROTOPROFILE and FIREFOX name other programs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

// Playwright drives only its own build of Firefox.
import puppeteer from "puppeteer-core";

const program = process.env.PROTOPROFILE ?? "target/debug/protoprofile";
const executablePath =
  process.env.FIREFOX ?? execFileSync("sh", ["-c", "command -v firefox-esr || command -v firefox"]).toString().trim();

test("the page draws, zooms, keeps its place and searches in Firefox", async (context) => {
  const folder = mkdtempSync(join(tmpdir(), "protoprofile-"));
  const browser = await puppeteer.launch({ browser: "firefox", executablePath, defaultViewport: { width: 1200, height: 900 } });
  context.after(async () => {
    await browser.close();
    rmSync(folder, { recursive: true });
  });
  const file = join(folder, "page.html");
  execFileSync(program, ["fixtures/shelf.pb", "--proto", "fixtures/library.proto", "--type", "Shelf", "-o", file]);

  const [page, problems] = [await browser.newPage(), []];
  page.on("pageerror", (error) => problems.push(error.message));
  const texts = (selector) => page.$$eval(selector, (all) => all.map((it) => it.textContent));
  await page.goto(pathToFileURL(file).href);
  await page.click("#chart", { offset: { x: 20, y: 36 } });
  assert.deepEqual(await texts("#crumbs button"), ["Shelf", "books"]);
  await page.reload();
  assert.deepEqual(await texts("#crumbs button"), ["Shelf", "books"]);
  await page.click("#crumbs button");
  await page.type("#search", "books.title");
  assert.deepEqual(await texts("#found"), ["2 paths, 41 B (8.4%)"]);
  assert.deepEqual(problems, []);
});
