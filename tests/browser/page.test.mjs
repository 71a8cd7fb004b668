// Opens the HTML report in headless Chromium. PROTOPROFILE and CHROMIUM name other programs.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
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
const varint = (value) => (value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))]);
const field = (number, payload) => [...varint((number << 3) | 2), ...varint(payload.length), ...payload];

function input(bytes, name = "input.pb") {
  const file = join(folder, name);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, Buffer.from(bytes));
  return file;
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
    assert.match(await page.textContent("#remarks"), /Damaged in 1 place.*offset 147, in books\.author/);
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
    assert.deepEqual((await cells(page, "books")).slice(1), ["+43", "+12.8%", "337", "380", "3", "4"]);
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

test("an exact name matches only itself, and a search finds types, escaped values and paths without values", async () => {
  const event = field(11, [80, 1, 80, 1, 186, 1, 1, 97]);
  await withPage([input(field(1, event)), "--type", "Trace"], async (page) => {
    for (const query of ["name", "TrackEvent.name", "packet.track_event.name"]) {
      await page.fill("#search", query);
      assert.deepEqual((await names(page)).slice(3), ["packet.track_event.name"], query);
      assert.match(await page.textContent("#found"), /^1 path, 4 B/);
    }
    await page.fill("#search", "TrackEvent.nam");
    assert.match(await page.textContent("#found"), /^2 paths, 8 B/);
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

const NARROW = { width: 375, height: 667 };
const LAPTOP = { width: 1366, height: 650 };
const DIFF = ["diff", "fixtures/shelf.pb", "fixtures/shelf_next.pb", ...SHELF];
const selected = (page) => page.locator("tr[aria-selected=true] td").first().getAttribute("title");
const book = (title, cover = 0) => field(2, [...field(1, Buffer.from(title)), ...field(2, Buffer.alloc(cover))]);

/** Whether all of an element is in the window, and no part of the page covers or clips its corners. */
const isInView = (locator) =>
  locator.evaluate((shown) => {
    const { left, right, top, bottom } = shown.getBoundingClientRect();
    const isAt = (x, y) => {
      const found = document.elementFromPoint(x, y);
      return Boolean(found && (shown.contains(found) || found === shown.parentElement));
    };
    return isAt(left + 2, top + 2) && isAt(right - 2, bottom - 2);
  });

/** The texts on the bars of the chart, which a change of theme draws again. */
const captions = (page) =>
  page.evaluate(() => {
    const texts = [];
    CanvasRenderingContext2D.prototype.fillText = (text) => texts.push(text);
    document.getElementById("theme").click();
    return texts;
  });

test("on a narrow screen, keys reach every figure, and the path hides none", () => {
  const books = Array.from({ length: 20 }, () => book("a long title ".repeat(7))).flat();
  return withPage([input(books), ...SHELF, "--by", "Book.title"], async (page) => {
    await page.setViewportSize(NARROW);
    await page.focus("#table");
    for (const key of ["ArrowDown", "ArrowDown", "Shift+ArrowRight", "Shift+ArrowRight"]) await page.keyboard.press(key);
    assert.match(await selected(page), /^books\["a long title/);
    assert.ok(await isInView(page.locator("tr[aria-selected=true] td").nth(3)));
    assert.match(await page.textContent("#detail"), / · 1,940 bytes · count 20/);
    assert.ok(await isInView(page.locator("#detail span").last()));
  });
});

test("on a narrow screen, the change of a diff is in view", () =>
  withPage(DIFF, async (page) => {
    await page.setViewportSize(NARROW);
    const change = page.locator("tr:has(td[title=books]) td", { hasText: "+43" });
    await change.evaluate((cell) => scrollBy(0, cell.getBoundingClientRect().bottom));
    assert.ok(await isInView(change));
  }));

test("the page follows the selected row, and leaves the browser its keys", () => {
  const sides = ["old", "new"].map((name, side) => {
    mkdirSync(join(folder, name));
    for (let index = 0; index < 40; index++) writeFileSync(join(folder, name, `${index}.pb`), Buffer.from(book("a", index * (1 + side))));
    return join(folder, name);
  });
  return withPage(["diff", ...sides, ...SHELF, "--by", "file"], async (page) => {
    await page.setViewportSize(LAPTOP);
    await page.locator("#table").evaluate((table) => table.focus({ preventScroll: true }));
    for (const key of ["ArrowDown", "PageDown", "End", "Home"]) {
      await page.keyboard.press(key);
      assert.ok(await isInView(page.locator("tr[aria-selected=true]")), key);
    }
    const isTaken = (init) =>
      page.locator("#table").evaluate((table, init) => !table.dispatchEvent(new KeyboardEvent("keydown", { ...init, bubbles: true, cancelable: true })), init);
    const keys = [{ key: "ArrowLeft", altKey: true }, { key: "PageDown", ctrlKey: true }, { key: "/", metaKey: true }, { key: "ArrowLeft" }];
    assert.deepEqual(await Promise.all(keys.map(isTaken)), [false, false, false, true]);
  });
});

test("a diff with a cost says which bytes it shows, and calls no path new that both sides have", () =>
  withPage([...DIFF, "--cost", "gzip"], async (page) => {
    assert.match(await page.textContent("#remarks"), /Largest changes, in compressed bytes/);
    assert.equal(await page.textContent("th"), "Field, in compressed bytes");
    // A path whose bytes all lie in matches can cost nothing on one side.
    await page.addInitScript(() => {
      const parse = JSON.parse;
      JSON.parse = (text) => {
        const parsed = parse(text);
        for (const [, label, , figures] of parsed.rows ?? []) figures[4] *= Number(label !== "tags");
        return parsed;
      };
    });
    await page.reload();
    await page.fill("#search", "tags");
    assert.match(await page.textContent("#found"), /^1 path, 0 B → \d+ B \(\+\d+ B, from 0\) compressed$/);
    await page.selectOption("#measure", "raw");
    assert.match(await page.textContent("#found"), / raw$/);
    assert.match(await page.textContent("#title"), /^Shelf, raw: /);
  }));

test("an unchanged bar has its size, and the largest changes do not nest", () =>
  withPage(DIFF, async (page) => {
    const paths = (await page.locator("#remarks li").allTextContents()).map((line) => line.split(": ")[1]);
    assert.ok(paths.length > 2);
    assert.deepEqual(paths.filter((path) => paths.some((other) => path.startsWith(`${other}.`))), []);
    await nameCell(page, "tags").click();
    assert.match((await captions(page))[0], /^tags {2}[1-9]\d* B, unchanged$/);
  }));

test("a diff heeds -n", () =>
  withPage([...DIFF, "-n", "1"], async (page) => {
    assert.match(await page.textContent("#summary"), /-n 1/);
    assert.match(await page.textContent("#remarks"), /Rows are missing/);
    assert.deepEqual((await names(page)).filter((path) => !path.includes(".")), ["Shelf", "books"]);
  }));

test("a link to a path that the page lacks says so", () =>
  withPage(["fixtures/shelf.pb", ...SHELF], async (page) => {
    await page.goto(`${page.url()}#zoom=books.gone`);
    assert.match(await page.innerText("body"), /leads to books\.gone, which is not on this page/);
    await nameCell(page, "books").click();
    assert.ok(await page.isHidden("#missing"));
  }));

test("an outlier leads to its row under any split", () =>
  withPage(["report", "fixtures/shelf.pb", "fixtures/shelf_next.pb", ...SHELF, "--by", "file", "--by", "Book.binding", "--largest", "books"], async (page) => {
    await page.locator("details:has(summary:text('Largest occurrences')) button").first().click();
    assert.match(await selected(page), /^\["shelf(_next)?\.pb"\]\.books\["[^"]+"\]$/);
  }));

test("the selected row outlasts another measure, and comes back with Back", () =>
  withPage(["fixtures/shelf.pb", ...SHELF, "--cost", "gzip"], async (page) => {
    await page.locator("tr:has(td[title='books.title']) td").nth(2).click();
    await page.selectOption("#measure", "raw");
    assert.equal(await selected(page), "books.title");
    await nameCell(page, "sections").click();
    await page.goBack();
    assert.equal(await selected(page), "books.title");
  }));

test("long keys with a common start look different", () => {
  const start = "com.example.app.feature.checkout.presentation.view.";
  const books = ["cart.one", "cart.two", "list.one"].flatMap((end) => book(start + end));
  return withPage([input(books), ...SHELF, "--by", "Book.title"], async (page) => {
    await page.setViewportSize(NARROW);
    await nameCell(page, "books").click();
    const labels = await page.locator("tr[aria-level='2'] td:first-child").allTextContents();
    assert.equal(new Set(labels.map((label) => label.slice(0, 20))).size, 3, String(labels));
  });
});

test("a search finds Type.field, in a diff too", async () => {
  for (const args of [["fixtures/shelf.pb", ...SHELF], DIFF]) {
    await withPage(args, async (page) => {
      for (const [query, found] of [["Book.title", /^3 paths/], ["library.Shelf.id", /^[12] path/], ["Person.title", /^0 paths/]]) {
        await page.fill("#search", query);
        assert.match(await page.textContent("#found"), found, query);
      }
    });
  }
});

/** Shows the last report in a sandboxed frame, as a notebook does. The outer page keeps the `messages` that it gets. */
async function inFrame(page) {
  await page.goto("about:blank");
  await page.evaluate((srcdoc) => {
    window.messages = [];
    window.onmessage = (event) => window.messages.push(event.data);
    const frame = Object.assign(document.createElement("iframe"), { sandbox: "allow-scripts", srcdoc, width: 1000, height: 720 });
    document.body.append(frame);
    return new Promise((resolve) => frame.addEventListener("load", () => resolve()));
  }, readFileSync(join(folder, "page.html"), "utf8"));
  return page.frameLocator("iframe");
}

test("the page works in a sandboxed frame", () =>
  withPage(["fixtures/shelf.pb", ...SHELF], async (page) => {
    const frame = await inFrame(page);
    await nameCell(frame, "books").click();
    assert.deepEqual(await crumbs(frame), ["Shelf", "books"]);
  }));

test("a framed page shares its theme and its search with its parent", () =>
  withPage(["fixtures/shelf.pb", ...SHELF], async (page) => {
    const frame = await inFrame(page);
    await page.evaluate(() => {
      frames[0].postMessage({ theme: "dark" }, "*");
      frames[0].postMessage({ search: "books.title" }, "*");
    });
    await frame.getByText("2 paths, 41 B").waitFor();
    await frame.locator("#theme").click();
    await frame.locator("#search").fill("cover");
    await frame.locator("#search").press("Escape");
    await page.waitForFunction(() => window.messages.some((message) => message.hash === ""));
    const shared = await page.evaluate(() => window.messages.filter((message) => !("hash" in message)));
    assert.deepEqual(shared, [{ theme: "light" }, { search: "cover" }, { search: "" }]);
  }));

/** The arguments for a timeline in which four threads write a burst. */
function burstByTime() {
  // An event has a timestamp and a thread, and each packet has one bundle of events.
  const event = (second, thread) => field(2, [8, ...varint((10 + second) * 1e9), 16, thread]);
  const packet = (...events) => field(1, [80, 1, ...field(1, [8, 0, ...events.flat()])]);
  const started = field(1, [64, ...varint(10e9), 0xaa, 0x04, 2, 16, 1]);
  const burst = packet(event(1, 7), event(1, 7), event(1, 8), event(1, 9), event(1, 10));
  const trace = input([...started, ...packet(event(0, 7), event(2, 8)), ...burst]);
  return [trace, "--type", "perfetto.protos.Trace", "--by", "thread", "--by", "time"];
}

/** The bytes of each of those events. */
const EVENT_BYTES = 10;

test("a trace that is split by time opens on its timeline", async () => {
  await withPage(burstByTime(), async (page) => {
    const values = ['1 s["7"]', '1 s["10"]', '1 s["8"]'];
    const first = ["0 s", "0 s.(no thread)", '0 s["7"]'];
    assert.deepEqual((await names(page)).slice(1), [...first, "1 s", ...values, "1 s.(1 more)", "2 s", '2 s["8"]', "(no time)"]);
    assert.equal((await cells(page, "1 s"))[3], String(5 * EVENT_BYTES));
    assert.match(await page.textContent("#detail"), /^1 s · /);
    await page.click("td[title='1 s']");
    assert.deepEqual(await names(page), ["1 s", ...values, '1 s["9"]']);

    await page.selectOption("#view", "fields");
    assert.ok((await names(page)).includes('packet["(ftrace)"].ftrace_events'));
    await page.reload();
    assert.equal(await page.textContent("#headings th"), "Field");
    await page.goBack();
    assert.deepEqual(await crumbs(page), ["Trace", "1 s"]);
  });
});

test("narrow windows keep their place in the chart, before and after a burst", () => {
  const packet = (second, bytes) => field(1, [64, ...varint(second * 1e9), 80, 1, ...field(11, field(23, Array(bytes).fill(97)))]);
  const packets = Array.from({ length: 1001 }, (_, second) => packet(10 + second, second === 500 ? 9000 : 1));
  return withPage([input(packets.flat()), "--type", "perfetto.protos.Trace", "--by", "time"], async (page) => {
    const { width } = await page.locator("#chart").boundingBox();
    for (const [share, shown] of [[0.1, /500 more/], [0.5, /^500 s · /], [0.9, /500 more/]]) {
      await page.hover("#chart", { position: { x: share * width, y: 36 } });
      assert.match(await page.textContent("#detail"), shown);
    }
  });
});

test("a window sums the values that it does not list, and that row leads to them", () =>
  withPage(burstByTime(), async (page) => {
    assert.equal((await cells(page, "1 s.(1 more)"))[3], String(EVENT_BYTES));
    await page.click("td[title='1 s.(1 more)']");
    assert.deepEqual(await crumbs(page), ["Trace", "1 s"]);
    assert.ok((await names(page)).includes('1 s["9"]'));
  }));

test("a search in the timeline says so, and offers the fields", () =>
  withPage(burstByTime(), async (page) => {
    await page.fill("#search", "pid");
    assert.match(await page.textContent("#found"), /^0 paths in the timeline, .* · Search the fields$/);
    await page.click("#found button");
    assert.match(await page.textContent("#found"), /^6 paths, 14 B \([\d.]+%\)$/);
    await page.goBack();
    assert.equal(await page.inputValue("#view"), "");
  }));

const diffOf = (before, later) => ["diff", input(before, "before.pb"), input(later, "later.pb")];
const remarkLines = (page, heading) => page.locator("details", { hasText: heading }).locator("li").allTextContents();
const blob = (number, length) => field(number, Buffer.alloc(length, 255));

test("the largest changes have a fall that lies in a row that grew", () => {
  const before = field(1, [...field(1, [...blob(1, 1800), ...blob(2, 1600)]), ...blob(2, 200), ...blob(3, 200), ...blob(4, 200)]);
  const later = field(1, [...field(1, [...blob(1, 200), ...blob(2, 200)]), ...blob(2, 2700), ...blob(3, 2600), ...blob(4, 2500)]);
  return withPage([...diffOf(before, later), "--raw"], async (page) => {
    assert.deepEqual(await remarkLines(page, "Largest changes"), ["-3.00 kB: 1.1", "+2.50 kB: 1.2", "+2.40 kB: 1.3", "+2.30 kB: 1.4"]);
  });
});

test("a row that only one side has is one of the largest changes, whichever side that is", async () => {
  const small = field(1, [...blob(1, 497), ...blob(2, 497)]);
  const large = field(2, [...blob(1, 797), ...blob(2, 797), ...blob(3, 797)]);
  await withPage([...diffOf(small, large), "--raw"], async (page) => {
    assert.deepEqual(await remarkLines(page, "Largest changes"), ["+2.40 kB: 2", "-1.00 kB: 1"]);
  });
  await withPage([...diffOf(large, small), "--raw"], async (page) => {
    assert.deepEqual(await remarkLines(page, "Largest changes"), ["-2.40 kB: 2", "+1.00 kB: 1"]);
  });
});

test("a bar whose changes cancel is not called unchanged", () => {
  for (let index = 0; index < 600; index++) {
    input(book("a"), `named/${index}.pb`);
    input(book("a"), `renamed/${index || "first"}.pb`);
  }
  return withPage(["diff", join(folder, "named"), join(folder, "renamed"), ...SHELF, "--by", "file"], async (page) => {
    assert.deepEqual(await captions(page), ["Shelf  4.20 kB, changed within", "601 more  4.20 kB, changed within"]);
    await page.hover("#chart", { position: { x: 300, y: 36 } });
    assert.match(await page.textContent("#detail"), /601 more .* changed within$/);
  });
});

test("a path that (other) may hold is explained, and is neither new nor removed", () => {
  const books = Array.from({ length: 10_050 }, (_, index) => book(`book ${index}`));
  return withPage([...diffOf(books.flat(), books.toReversed().flat()), ...SHELF, "--by", "Book.title"], async (page) => {
    assert.match(await page.textContent("#summary"), /\? marks a path that the other side may hold in \(other\)/);
    await page.fill("#search", "book 10049");
    assert.match(await page.textContent("#found"), /^1 path, .*, \?\)$/);
    await page.fill("#search", "");
    for (const filter of ["new", "removed"]) {
      await page.selectOption("#filter", filter);
      assert.match(await page.textContent("#found"), /^0 paths/, filter);
    }
  });
});

test("a search's match and its box are both in view, under remarks and a deep chart", () => {
  const nested = (depth, length) => (depth ? field(1, nested(depth - 1, length)) : blob(7, length));
  for (let index = 0; index < 9; index++) {
    input([...nested(12, 200), ...blob(index + 10, 10)], `shallow/${index}.pb`);
    input([...nested(12, 300), ...blob(index + 10, 90)], `grown/${index}.pb`);
  }
  return withPage(["diff", join(folder, "shallow"), join(folder, "grown"), "--raw"], async (page) => {
    for (const viewport of [LAPTOP, NARROW]) {
      await page.setViewportSize(viewport);
      await page.fill("#search", "");
      await page.fill("#search", "7");
      for (const part of ["mark", "#search", "#found"]) assert.ok(await isInView(page.locator(part)), `${part} at ${viewport.width}`);
    }
  });
});

test("a zoom to a bar that the search hides shows its fields, and Back returns to the search", () =>
  withPage(["fixtures/shelf.pb", ...SHELF], async (page) => {
    await page.fill("#search", "inventory");
    await page.click("#chart", { position: { x: 20, y: 36 } });
    assert.deepEqual((await names(page)).slice(0, 2), ["books", "books.cover"]);
    await page.goBack();
    assert.equal(await page.inputValue("#search"), "inventory");
  }));

test("Back ends a search", () =>
  withPage(["fixtures/shelf.pb", ...SHELF], async (page) => {
    const whole = await names(page);
    await page.keyboard.type("/title");
    await page.goBack();
    assert.deepEqual([await names(page), await page.inputValue("#search")], [whole, ""]);
  }));

test("sizes for each second have their unit, and no figure is cut off", () => {
  // The service says when tracing started and when it was disabled.
  const serviceEvent = (nanos, kind) => field(1, [64, ...varint(nanos), ...field(69, [kind << 3, 1])]);
  const trace = (nanos, length) => [...serviceEvent(1e9, 2), ...field(1, field(11, field(23, Buffer.alloc(length, "a")))), ...serviceEvent(1e9 + nanos, 5)];
  return withPage([...diffOf(trace(7_000, 90_000), trace(3e9, 1000)), "--type", "perfetto.protos.Trace", "--per", "second"], async (page) => {
    assert.match(await page.textContent("#title"), /^Trace: 12\.9 GB → .* for each second$/);
    assert.equal(await page.textContent("th"), "Field, in bytes for each second");
    assert.match((await cells(page, "Trace"))[1], /^-12,8\d\d,\d{3},\d{3}$/);
    for (const viewport of [LAPTOP, NARROW]) {
      await page.setViewportSize(viewport);
      const cut = await page.locator("td + td").evaluateAll((all) => all.filter((cell) => cell.scrollWidth > cell.clientWidth).length);
      assert.equal(cut, 0);
    }
  });
});

test("outliers have their exact bytes, and are no links if they share one row", () =>
  withPage([input([...book("large", 12_345), ...book("small", 1000)]), ...SHELF, "--largest", "books"], async (page) => {
    const lines = ['12,358 bytes: books[0] "large" (offset 0)', '1,013 bytes: books[1] "small" (offset 12358)'];
    assert.deepEqual(await remarkLines(page, "Largest occurrences"), lines);
    assert.equal(await page.locator("#remarks button").count(), 0);
  }));

test("a double click zooms once", () =>
  withPage(["fixtures/shelf.pb", ...SHELF], async (page) => {
    await page.dblclick("#chart", { position: { x: 20, y: 36 } });
    assert.deepEqual(await crumbs(page), ["Shelf", "books"]);
    await page.goBack();
    await nameCell(page, "books").dblclick();
    assert.deepEqual(await crumbs(page), ["Shelf", "books"]);
  }));

test("on a narrow screen, the crumbs show the current place", () =>
  withPage([input(book("a long title ".repeat(7))), ...SHELF, "--by", "Book.title"], async (page) => {
    await page.setViewportSize(NARROW);
    for (const level of [3, 2]) {
      await page.locator(`tr[aria-level='${level}'] td`).first().click();
      assert.ok(await isInView(page.locator("#crumbs button").last()), String(await crumbs(page)));
    }
    assert.equal((await crumbs(page)).length, 4);
  }));
