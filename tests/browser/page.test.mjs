// Opens the HTML report in headless Chromium. PROTOPROFILE and CHROMIUM name other programs.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const program = process.env.PROTOPROFILE ?? "target/debug/protoprofile";
const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
const browser = await chromium.launch({ executablePath });
const folder = mkdtempSync(join(tmpdir(), "protoprofile-"));
const SHELF = ["--proto", "fixtures/library.proto", "--type", "Shelf"];

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** Runs `use` on the page for these arguments, which must raise no error and make no request. */
async function withPage(args, use) {
  const file = join(folder, "page.html");
  const run = spawnSync(program, [...args, "--lenient", "-o", file]);
  assert.equal(run.status, 0, String(run.stderr));
  const page = await browser.newPage({ viewport: { width: 1200, height: 900 }, permissions: ["clipboard-read", "clipboard-write"] });
  const [url, problems] = [pathToFileURL(file).href, []];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => problems.push(message.text()));
  page.on("request", (request) => request.url() === url || problems.push(request.url()));
  await page.goto(url);
  await use(page);
  await page.close();
  assert.deepEqual(problems, []);
}

const names = (page) => page.locator("#rows td:first-child").evaluateAll((cells) => cells.map((cell) => cell.title));
const cells = (page, path) => page.locator(`tr:has(td[title='${path}']) td`).allTextContents();
const crumbs = (page) => page.locator("#crumbs button").allTextContents();
const field = (number, payload) => [(number << 3) | 2, payload.length, ...payload];

function input(bytes) {
  writeFileSync(join(folder, "input.pb"), Buffer.from(bytes));
  return join(folder, "input.pb");
}

test("every figure equals that of the JSON report", async () => {
  const report = JSON.parse(execFileSync(program, ["fixtures/trace.pb", "--format", "json", "--quiet"]));
  await withPage(["fixtures/trace.pb"], async (page) => {
    await page.fill("#search", ".");
    for (const row of report.fields) {
      const figures = [row.bytes, row.count, row.min, row.median, row.max].map(String);
      assert.deepEqual((await cells(page, row.path)).slice(3), figures, row.path);
    }
  });
});

test("a click on a bar zooms the chart and the table", () =>
  withPage(["fixtures/shelf.pb", ...SHELF], async (page) => {
    await page.click("#chart", { position: { x: 20, y: 36 } });
    assert.deepEqual(await crumbs(page), ["Shelf", "books"]);
    assert.deepEqual((await names(page)).slice(0, 2), ["books", "books.cover"]);
    await page.hover("#chart", { position: { x: 30, y: 36 } });
    assert.match(await page.textContent("#detail"), /^books\.cover · 158 B \(32\.2%\)/);
    await page.click("#crumbs button");
    assert.deepEqual(await crumbs(page), ["Shelf"]);
  }));

test("a search sums its matches and lists only them", () =>
  withPage(["fixtures/shelf.pb", ...SHELF], async (page) => {
    await page.keyboard.type("/books.TITLE");
    assert.equal(await page.textContent("#found"), "2 paths, 41 B (8.4%)");
    assert.deepEqual(await names(page), ["Shelf", "books", "books.title", "sections", "sections.books", "sections.books.title"]);
  }));

test("the keyboard moves, opens and zooms", () =>
  withPage(["fixtures/shelf.pb", ...SHELF], async (page) => {
    await page.focus("#table");
    for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    assert.deepEqual(await names(page), ["books.author", "books.author.name", "books.author.born"]);
    await page.keyboard.press("Escape");
    assert.deepEqual(await crumbs(page), ["Shelf", "books"]);
  }));

test("damage is shown, and the theme that is chosen outlasts a reload", () =>
  withPage(["fixtures/shelf_cut.pb", ...SHELF], async (page) => {
    assert.match(await page.textContent("#remarks"), /Damaged in 1 place.*offset 147, books\.author/);
    const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await paper();
    await page.click("#theme");
    await page.reload();
    assert.notEqual(await paper(), light);
  }));

test("values stay text", async () => {
  const title = "</script><img src=x><!--/*data*/";
  await withPage([input(field(2, field(1, Buffer.from(title)))), ...SHELF, "--by", "Book.title"], async (page) => {
    assert.ok((await names(page)).includes(`books["${title}"]`));
    assert.equal(await page.locator("img").count(), 0);
  });
});

test("a diff marks growth and shrinkage", () =>
  withPage(["diff", "fixtures/shelf.pb", "fixtures/shelf_next.pb", ...SHELF], async (page) => {
    assert.deepEqual((await cells(page, "books")).slice(1), ["337", "380", "+43", "+12.8%", "3", "4"]);
    assert.deepEqual(await page.locator("tr:has(td[title=inventory]) .shrank").allTextContents(), ["-9", "removed"]);
  }));

const nameCell = (page, path) => page.locator(`td[title='${path}']`);

test("a click on a name zooms, and the address keeps the place", () =>
  withPage(["fixtures/shelf.pb", ...SHELF], async (page) => {
    for (const path of ["books", "books.author"]) await nameCell(page, path).click();
    await page.reload();
    assert.deepEqual(await crumbs(page), ["Shelf", "books", "author"]);
    await page.goBack();
    assert.deepEqual(await crumbs(page), ["Shelf", "books"]);
    await page.goto(page.url().replace(/#.*/, "#zoom=gone&nth=x&only=toString"));
    assert.deepEqual(await crumbs(page), ["Shelf"]);
  }));

test("a figure can be selected, and a path copied", () =>
  withPage(["fixtures/shelf.pb", ...SHELF], async (page) => {
    await page.locator("tr:has(td[title='books.cover']) td").nth(3).dblclick({ position: { x: 85, y: 13 } });
    await page.dispatchEvent("#scroller", "scroll");
    assert.equal(await page.evaluate(() => String(getSelection()).trim()), "158");
    await page.click("#copy");
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "books.cover");
  }));

test("on a narrow screen, names stay while figures scroll", () =>
  withPage(["fixtures/trace.pb"], async (page) => {
    await page.setViewportSize({ width: 375, height: 700 });
    await page.locator("#scroller").evaluate((it) => it.scrollTo(300, 0));
    const cell = nameCell(page, "packet.track_event.debug_annotations");
    assert.deepEqual(await cell.evaluate((it) => [it.getBoundingClientRect().x, it.scrollWidth <= it.clientWidth]), [8, true]);
  }));

test("the heading has the inputs and options, and says that rows are missing", () =>
  withPage(["fixtures/trace.pb", "--by", "event", "-n", "2"], async (page) => {
    assert.match(await page.textContent("#summary"), /^trace\.pb · --by event -n 2 · /);
    assert.match(await page.textContent("#remarks"), /Rows are missing/);
  }));

test("Escape and the root end a search", () =>
  withPage(["fixtures/shelf.pb", ...SHELF], async (page) => {
    const whole = await names(page);
    for (const end of [() => page.keyboard.press("Escape"), () => page.click("#crumbs button"), () => page.click("#chart", { position: { x: 9, y: 9 } })]) {
      await page.fill("#search", "title");
      await end();
      assert.deepEqual([await names(page), await page.inputValue("#search")], [whole, ""]);
    }
  }));

test("a search puts exact matches first, and finds types, escaped values and paths without values", async () => {
  const event = field(11, [80, 1, 80, 1, 186, 1, 1, 97]);
  await withPage([input(field(1, event)), "--type", "Trace"], async (page) => {
    await page.fill("#search", "packet.track_event.name");
    assert.deepEqual((await names(page)).slice(3), ["packet.track_event.name", "packet.track_event.name_iid"]);
    assert.match(await page.textContent("#detail"), /^packet\.track_event\.name ·/);
  });
  await withPage([input(field(2, field(1, Buffer.from('a\\"b')))), ...SHELF, "--by", "Book.title"], async (page) => {
    for (const query of ['a\\"b', "books.title", "library.Book", 'books["a']) {
      await page.fill("#search", query);
      assert.match(await page.textContent("#found"), /^1 path,/, query);
    }
  });
});

test("a diff names its sides, leads with its largest changes and finds what was removed", () =>
  withPage(["diff", "fixtures/shelf.pb", "fixtures/shelf_next.pb", ...SHELF], async (page) => {
    assert.match(await page.textContent("#summary"), /^old: fixtures\/shelf\.pb → new: fixtures\/shelf_next\.pb/);
    assert.match(await page.textContent("#remarks li"), /^\+\d+ B: books/);
    await page.fill("#search", "inventory");
    assert.equal(await page.textContent("#found"), "1 path, 9 B → 0 B (-9 B, removed)");
    await page.fill("#search", "");
    await page.selectOption("#filter", "removed");
    assert.deepEqual(await names(page), ["Shelf", "inventory"]);
  }));

test("an outlier leads to its row", () =>
  withPage(["fixtures/trace.pb", "--by", "event", "--largest", "packet.track_event"], async (page) => {
    await page.click("#remarks button");
    assert.deepEqual(await crumbs(page), ["Trace", "packet", '["layout"]', "track_event"]);
  }));

test("the menu switches between compressed and raw bytes, and a file leads to its row", () =>
  withPage(["report", "fixtures/shelf.pb", "fixtures/shelf_next.pb", ...SHELF, "--cost", "gzip", "--by", "file"], async (page) => {
    assert.match(await page.textContent("#title"), /with gzip/);
    await page.selectOption("#measure", "raw");
    await page.click("#remarks summary");
    await page.click("#remarks button");
    await page.reload();
    assert.doesNotMatch(await page.textContent("#title"), /with gzip/);
    assert.deepEqual(await crumbs(page), ["Shelf", '["shelf_next.pb"]']);
  }));

test("at 50,000 paths only the rows in sight are drawn", async () => {
  const book = (index) => field(2, [...field(1, Buffer.from(`book ${index}`)), ...field(2, [255]), 32, 1, 40, 1]);
  const books = Array.from({ length: 10_000 }, (_, index) => book(index)).flat();
  await withPage([input(books), ...SHELF, "--by", "Book.title"], async (page) => {
    assert.match(await page.textContent("#summary"), /50,001 paths/);
    await page.hover("#chart", { position: { x: 300, y: 60 } });
    assert.match(await page.textContent("#detail"), /^books · 10,000 more/);
    await page.fill("#search", "cover");
    assert.match(await page.textContent("#found"), /^10,000 paths, 30\.0 kB/);
    await page.focus("#table");
    await page.keyboard.press("End");
    await page.waitForSelector("#row-20001");
    assert.ok((await names(page)).length < 100);
  });
});
