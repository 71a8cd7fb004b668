// Drives the page to drop a file on, in Chromium and in Firefox, and holds it to the command.
// PROTOPROFILE_PAGE names the page, and PROTOPROFILE the command.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { after, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { gunzipSync } from "node:zlib";
import puppeteer from "puppeteer-core";

const program = resolve(process.env.PROTOPROFILE ?? "target/debug/protoprofile");
const address = pathToFileURL(process.env.PROTOPROFILE_PAGE ?? "target/protoprofile.html").href;
const folder = mkdtempSync(join(tmpdir(), "protoprofile-"));
const SCHEMA = ["library.proto", "person.proto"];
const SHELF = ["--proto", "library.proto", "--type", "Shelf"];
const which = (names) => execFileSync("sh", ["-c", names.map((name) => `command -v ${name}`).join(" || ")]).toString().trim();
const BROWSERS = {
  Chromium: { executablePath: process.env.CHROMIUM ?? which(["chromium"]), args: ["--no-sandbox", "--js-flags=--expose-gc"] },
  Firefox: { browser: "firefox", executablePath: process.env.FIREFOX ?? which(["firefox-esr", "firefox"]) },
};

after(() => rmSync(folder, { recursive: true }));

const command = (args, cwd = "fixtures") => spawnSync(program, args, { cwd, maxBuffer: 1 << 28 });
const json = (args) => JSON.parse(command([...args, "--format", "json"]).stdout);

/** Writes a file in the temporary folder, and gives its path. */
function write(name, content) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

function zip(name, paths, cwd = "fixtures") {
  const path = join(folder, name);
  execFileSync("python3", ["-m", "zipfile", "--create", path, ...paths], { cwd });
  return path;
}

/** A schema in which two files are called common.proto, and a message of it. */
function twoCommons() {
  const imports = 'import "a/common.proto"; import "b/common.proto";';
  const protos = [
    write("protos/top.proto", `${imports} message Top { optional a.Part left = 1; optional b.Part right = 2; }`),
    write("protos/a/common.proto", "package a; message Part { optional int32 width = 1; }"),
    write("protos/b/common.proto", "package b; message Part { optional int32 height = 1; }"),
  ];
  const message = write("top.pb", Buffer.from("0a0308ac0212020801", "hex"));
  return { protos, message, fields: json([message, "--proto", join(folder, "protos")]).fields };
}

/** A trace with one packet in each of 1,500 seconds, whose events each have 45 unknown fields. */
function longTimeline() {
  const varint = (number) => (number < 128 ? [number] : [128 + (number % 128), ...varint(Math.floor(number / 128))]);
  const integer = (field, value) => [...varint(8 * field), ...varint(value)];
  const message = (field, bytes) => [...varint(8 * field + 2), ...varint(bytes.length), ...bytes];
  const unknown = Array.from({ length: 45 }, (_, index) => integer(3000 + index, 1));
  const event = message(11, [...integer(9, 3), ...unknown.flat()]);
  const packets = Array.from({ length: 1500 }, (_, second) => message(1, [...integer(8, second * 1e9), ...integer(10, 1), ...event]));
  return write("timeline.pb", Buffer.from(packets.flat()));
}

/** A trace of about this many megabytes. */
function longTrace(megabytes) {
  const path = join(folder, "long.pb");
  const trace = readFileSync("fixtures/trace.pb");
  const megabyte = Buffer.concat(Array(Math.ceil(1e6 / trace.length)).fill(trace));
  writeFileSync(path, "");
  for (let written = 0; written < megabytes; written++) appendFileSync(path, megabyte);
  return path;
}

/** The address of a copy of the page, in which the code `old` is replaced. */
function changedPage(name, old, replacement) {
  const [start, rest] = readFileSync(new URL(address), "utf8").split(old);
  assert.ok(rest);
  return pathToFileURL(write(name, `${start}${replacement}${rest}`)).href;
}

function pageWithoutStreams() {
  return changedPage("without-streams.html", '"ReadableStreamBYOBReader" in self', "false");
}

/** Its worker collects garbage as soon as it waits for a stream, if the browser lets it. */
function pageThatCollectsGarbage() {
  const read = "const { value } = await stream.read(";
  return changedPage("collecting.html", read, `setTimeout(() => self.gc?.()); ${read}`);
}

/** What a user can do with an open page. Each action waits for its outcome. */
function userOf(page) {
  const settled = () => page.waitForSelector("#working[hidden]", { timeout: 120_000 });
  const inReport = (selector, property = "textContent") =>
    page.$eval("#report", (frame, wanted, name) => frame.contentDocument.querySelector(wanted)[name], selector, property);
  const upload = (input, paths) => input.uploadFile(...paths.map((path) => resolve("fixtures", path)));
  const startPicking = async (button, paths) => {
    // The button sets what the dialog's choice is for, and the dialog itself is left out.
    await page.$eval("#picker", (picker) => (picker.click = () => {}));
    await page.click(button);
    await upload(await page.$("#picker"), paths);
  };
  const nextDownload = async (click) => {
    await page.evaluate(() => {
      window.saved = new Promise((resolve) => (URL.createObjectURL = (blob) => (resolve(blob), "#")));
      HTMLAnchorElement.prototype.click = () => {};
    });
    await click();
    const base64 = await page.evaluate(async () => (await (await window.saved).bytes()).toBase64());
    return Buffer.from(base64, "base64");
  };
  const download = (format) => nextDownload(() => page.click(`#downloads [value=${format}]`));
  return {
    page,
    settled,
    inReport,
    startPicking,
    download,
    json: async () => JSON.parse(await download("json")),
    message: () => page.$eval("#message", (line) => line.textContent),
    texts: (selector) => page.$$eval(selector, (all) => all.map((one) => one.textContent)),
    chosen: (menu) => page.$eval(menu, (select) => select.value),
    isVisible: (selector) => page.$eval(selector, (one) => one.checkVisibility()),
    /** The files pass through an input element, so that they are read from the disk as those of a real drop are. */
    async drop(paths, isOnReport = false) {
      const input = await page.evaluateHandle(() => {
        const input = Object.assign(document.createElement("input"), { type: "file", multiple: true, hidden: true });
        return document.body.appendChild(input);
      });
      await upload(input, paths);
      await input.evaluate((input, isOnReport) => {
        const dataTransfer = new DataTransfer();
        for (const file of input.files) dataTransfer.items.add(file);
        const target = isOnReport ? document.querySelector("#report").contentDocument.body : document.body;
        target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
      }, isOnReport);
      await settled();
    },
    async click(selector) {
      await page.click(selector);
      await settled();
    },
    async choose(menu, value) {
      assert.deepEqual(await page.select(menu, value), [value]);
      await settled();
    },
    async typeKey(key) {
      await page.select("#key", " own");
      await page.type("#own-key", key);
      await settled();
    },
  };
}

for (const [name, options] of Object.entries(BROWSERS)) {
  describe(`the page to drop a file on, in ${name}`, () => {
    let browser;
    before(async () => (browser = await puppeteer.launch({ ...options, defaultViewport: { width: 1200, height: 800 } })));
    after(() => browser.close());

    /** The page must raise no error and make no request. */
    function pageTest(title, use, at = address) {
      test(title, async () => {
        const page = await browser.newPage();
        const problems = [];
        page.on("pageerror", (error) => problems.push(error.message));
        page.on("console", (message) => problems.push(message.text()));
        page.on("request", (request) => request.url() === at || /^(blob|about):/.test(request.url()) || problems.push(request.url()));
        await page.goto(at);
        await use(userOf(page));
        await page.close();
        assert.deepEqual(problems, []);
      });
    }

    pageTest("its downloads are those of the command", async (user) => {
      await user.drop(["trace.pb"]);
      assert.match(await user.inReport("#title"), /^Trace: /);
      assert.deepEqual(await user.json(), json(["trace.pb"]));
      assert.deepEqual(gunzipSync(await user.download("pprof")), gunzipSync(command(["trace.pb", "-"]).stdout));
      await user.choose("#key", "thread");
      for (const format of ["html", "csv"]) {
        assert.equal(String(await user.download(format)), String(command(["trace.pb", "--by", "thread", "--format", format]).stdout));
      }
    });

    pageTest("so are those of a long timeline, whose fields only programs get", async (user) => {
      const path = longTimeline();
      await user.drop([path]);
      await user.choose("#key", "time");
      await user.choose("#width", "1s");
      const written = (format) => command([basename(path), "--by", "time:1s", "--format", format, "-o", "-"], folder).stdout;
      assert.match(String(written("html")), /the timeline is long/);
      assert.equal(String(await user.download("html")), String(written("html")));
      assert.deepEqual(gunzipSync(await user.download("pprof")), gunzipSync(written("pprof")));
      assert.equal(String(await user.download("csv")), String(written("csv")));
    });

    pageTest("the menus choose a key, a cost and a type", async (user) => {
      await user.drop(["trace.pb"]);
      await user.choose("#key", "thread");
      for (const cost of ["gzip", "zstd", "snappy"]) {
        await user.choose("#cost", cost);
        assert.deepEqual(await user.json(), json(["trace.pb", "--by", "thread", "--cost", cost]));
      }
      await user.choose("#type", " raw");
      assert.equal(await user.chosen("#key"), "");
      assert.deepEqual(await user.json(), json(["trace.pb", "--raw", "--cost", "snappy"]));
    });

    pageTest("time has a width and a second key, and each has a table of values", async (user) => {
      await user.drop(["trace.pb"]);
      assert.equal(await user.isVisible("#width"), false);
      await user.choose("#key", "time");
      await user.choose("#second-key", "thread");
      await user.choose("#width", "10ms");
      assert.deepEqual(await user.json(), json(["trace.pb", "--by", "time:10ms", "--by", "thread"]));
      await user.click("#show-values");
      assert.equal(await user.isVisible("#values"), true);
      assert.deepEqual(await user.texts("#values th:last-child"), ["time:10ms", "thread"]);
      assert.deepEqual(await user.texts("#values table:nth-of-type(2) td"), ["295 B", "100%", "██████", "7", "2", '["main"]']);
      const places = await user.page.evaluate(() => history.length);
      await user.choose("#key", "");
      assert.equal(await user.chosen("#key"), "thread");
      assert.equal(await user.page.evaluate(() => history.length), places);
    });

    pageTest("a file that is dropped on a report opens in its place, and one click compares the two", async (user) => {
      await user.drop(["shelf.pb", ...SCHEMA]);
      await user.typeKey("Book.title\n");
      await user.drop(["shelf_next.pb"], true);
      assert.deepEqual(await user.json(), json(["shelf_next.pb", "--proto", "library.proto", "--by", "Book.title"]));
      assert.deepEqual(await user.texts("#compare"), ["Compare with the last"]);
      await user.click("#compare");
      assert.match(await user.inReport("#summary"), /^old: shelf\.pb → new: shelf_next\.pb/);
      assert.deepEqual(await user.json(), json(["diff", "shelf.pb", "shelf_next.pb", ...SHELF, "--by", "Book.title"]));
      assert.deepEqual(await user.texts("#values th:last-child"), ["library.Book.title"]);
      await user.choose("#key", "");
      assert.deepEqual(await user.json(), json(["diff", "shelf.pb", "shelf_next.pb", ...SHELF]));
      await user.click("#files button");
      assert.match(await user.inReport("#summary"), /^shelf_next\.pb/);
    });

    pageTest("two that are dropped together are summed, or compared with the earlier as the old", async (user) => {
      const earlier = write("z.pb", readFileSync("fixtures/shelf.pb"));
      const later = write("a.pb", readFileSync("fixtures/shelf_next.pb"));
      utimesSync(earlier, 1000, 1000);
      await user.drop([later, earlier, ...SCHEMA]);
      assert.deepEqual((await user.json()).fields, json(["report", earlier, later, ...SHELF]).fields);
      await user.click("#compare");
      assert.deepEqual(await user.json(), json(["diff", earlier, later, ...SHELF]));
      await user.click("#compare");
      assert.deepEqual(await user.json(), json(["diff", later, earlier, ...SHELF]));
    });

    pageTest("a key that no longer applies is cleared, and one that applies stays", async (user) => {
      await user.drop([zip("traces.zip", ["trace.pb", "shelf.pb"])]);
      await user.choose("#key", "file");
      await user.choose("#second-key", "thread");
      await user.drop(["trace.pb"]);
      assert.deepEqual(await user.json(), json(["trace.pb", "--by", "thread"]));
      await user.drop(["shelf.pb"]);
      assert.deepEqual(await user.json(), json(["shelf.pb"]));
      await user.choose("#key", "2.1");
      await user.drop(["trace.pb"]);
      assert.deepEqual([await user.message(), await user.chosen("#key")], ["", ""]);
      assert.deepEqual(await user.json(), json(["trace.pb"]));
    });

    pageTest("a file that was written again compares with what it was", async (user) => {
      const path = write("again.pb", readFileSync("fixtures/shelf.pb"));
      await user.drop([path, ...SCHEMA]);
      copyFileSync("fixtures/shelf_next.pb", path);
      await user.choose("#cost", "gzip");
      assert.match(await user.message(), /^again\.pb has changed since it was opened/);
      await user.drop([path]);
      await user.choose("#cost", "gzip");
      await user.click("#compare");
      assert.deepEqual([await user.message(), await user.chosen("#cost")], ["", ""]);
      assert.match(String(await user.texts("#problems li")), /^again\.pb has changed .* the keys, type and cost are reset/);
      assert.deepEqual(await user.json(), json(["diff", "shelf.pb", "shelf_next.pb", ...SHELF]));
    });

    pageTest("so it does if its schema was edited too", async (user) => {
      const schema = (field) => write("note.proto", `message Note { optional string ${field} = 1; }`);
      await user.drop([write("note.pb", "\n\x02hi"), schema("text")]);
      await user.drop([write("note.pb", "\n\x05hello"), schema("body")]);
      assert.deepEqual(await user.texts("#problems li"), []);
      await user.click("#compare");
      assert.deepEqual((await user.json()).fields.map((row) => [row.path, row.delta_bytes]), [["body", 7], ["text", -4]]);
      assert.match(String(await user.texts("#problems li")), /^note\.pb has changed .* earlier schema/);
    });

    pageTest("the table of values has the damage and the warnings of its result", async (user) => {
      await user.drop(["trace.pb"]);
      await user.choose("#key", "thread");
      await user.click("#show-values");
      assert.deepEqual(await user.texts("#values li"), []);
      await user.drop([write("cut.pb", readFileSync("fixtures/trace.pb").subarray(0, -3))]);
      assert.equal((await user.texts("#values li"))[0], `Damaged: ${await user.inReport(".damage li")}`);
      await user.click("#compare");
      assert.match((await user.texts("#values li"))[0], /^Damaged: cut\.pb: offset/);
      await user.drop([write("newer.pb", Buffer.concat([readFileSync("fixtures/shelf.pb"), Buffer.from("fa0764", "hex"), Buffer.alloc(100)])), "library.proto"]);
      await user.typeKey("Book.title\n");
      assert.equal((await user.texts("#values li"))[0], `Warning: ${await user.inReport(".warnings li")}`);
      assert.equal(await user.isVisible("#values li"), true);
    });

    pageTest("a schema that was given for other files hides no built-in type", async (user) => {
      const pprof = write("sizes.pprof", command(["trace.pb", "-"]).stdout);
      await user.drop(["shelf.pb", ...SCHEMA]);
      await user.drop([pprof]);
      assert.equal((await user.json()).root, "perftools.profiles.Profile");
      await user.choose("#cost", "gzip");
      assert.equal((await user.json()).root, "perftools.profiles.Profile");
      await user.choose("#type", "library.Shelf");
      assert.equal((await user.json()).root, "library.Shelf");
      await user.choose("#type", "");
      assert.equal((await user.json()).root, "perftools.profiles.Profile");
      await user.drop(["shelf_next.pb"]);
      assert.equal((await user.json()).root, "library.Shelf");
    });

    pageTest("Back undoes a zoom, and Forward repeats it", async (user) => {
      const zoomedTo = (name) =>
        user.page.waitForFunction((wanted) => frames[0].document.querySelector("#crumbs :last-child").textContent === wanted, {}, name);
      await user.drop(["shelf.pb", ...SCHEMA]);
      await user.page.$eval("#report", ({ contentDocument }) => contentDocument.querySelector("td[title=books]").click());
      await user.page.waitForFunction(() => history.state?.hash === "zoom=books");
      await user.page.evaluate(() => history.back());
      await zoomedTo("Shelf");
      await user.page.evaluate(() => history.forward());
      await zoomedTo("books");
    });

    pageTest("an error names a menu in words that fit its sentence", async (user) => {
      await user.drop([write("noise.bin", Buffer.alloc(1000, 255))]);
      assert.match(await user.message(), /give the “Type” option/);
    });

    pageTest("a schema ends reading by number", async (user) => {
      await user.drop(["shelf.pb"]);
      await user.choose("#key", "2.1");
      await user.drop(SCHEMA);
      assert.deepEqual(await user.json(), json(["shelf.pb", "--proto", "library.proto"]));
      await user.choose("#type", " raw");
      await user.drop(["library.proto"]);
      assert.equal((await user.json()).root, "library.Shelf");
      assert.deepEqual(await user.texts("#files .name"), ["shelf.pb", "person.proto", "library.proto"]);
    });

    pageTest("a descriptor set is a schema if it is dropped, and an input if it is opened", async (user) => {
      await user.drop(["shelf.pb"]);
      await user.drop(["library.binpb"]);
      assert.deepEqual(await user.json(), json(["shelf.pb", "--descriptor-set", "library.binpb"]));
      await user.click("#files li:last-child button");
      await user.startPicking("#open", ["library.binpb"]);
      await user.page.waitForSelector("#compare", { visible: true });
      await user.settled();
      assert.deepEqual(await user.json(), json(["library.binpb"]));
    });

    pageTest("the newest schema counts, be it a descriptor set or a .proto file", async (user) => {
      const renamed = write("renamed/library.proto", readFileSync("fixtures/library.proto", "utf8").replace(" books =", " volumes ="));
      const firstPath = async () => (await user.json()).fields[0].path;
      await user.drop(["shelf.pb", "library.binpb"]);
      await user.drop([renamed]);
      assert.equal(await firstPath(), "volumes");
      assert.match(String(await user.texts("#problems li")), /^library\.binpb and library\.proto both define library\./);
      await user.drop([write("newest.binpb", readFileSync("fixtures/library.binpb"))]);
      assert.equal(await firstPath(), "books");
      assert.deepEqual(await user.texts("#files .name"), ["shelf.pb", "newest.binpb"]);
    });

    pageTest("schemas may share a file name", async (user) => {
      const { protos, message, fields } = twoCommons();
      for (const path of [...protos, message]) await user.drop([path]);
      assert.deepEqual(await user.texts("#files .name"), ["top.pb", "top.proto", "common.proto", "common.proto"]);
      assert.deepEqual((await user.json()).fields, fields);
    });

    pageTest("a zip of .proto files is a schema", async (user) => {
      const { message, fields } = twoCommons();
      await user.drop([message, zip("protos.zip", ["protos"], folder)]);
      assert.deepEqual((await user.json()).fields, fields);
    });

    // Only Chromium lets a test drag a folder.
    if (name === "Chromium") {
      pageTest("so is a folder, also if it is dropped on the report", async (user) => {
        const { message, fields } = twoCommons();
        await user.drop([message]);
        const session = await user.page.createCDPSession();
        const data = { items: [], files: [join(folder, "protos")], dragOperationsMask: 1 };
        for (const type of ["dragEnter", "dragOver", "drop"]) await session.send("Input.dispatchDragEvent", { type, x: 600, y: 500, data });
        await user.page.waitForSelector("#files li:nth-child(2)");
        await user.settled();
        assert.deepEqual((await user.json()).fields, fields);
      });
    }

    pageTest("a bad schema blocks nothing, and is removed alone", async (user) => {
      const named = json(["shelf.pb", "--proto", "library.proto"]);
      await user.drop([write("bad.proto", "message {"), ...SCHEMA, "shelf.pb"]);
      assert.match((await user.texts("#problems li"))[0], /^Left out: bad\.proto:1: /);
      assert.deepEqual(await user.json(), named);
      await user.click("#files .bad button");
      assert.deepEqual(await user.texts("#problems li"), []);
      assert.deepEqual(await user.json(), named);
    });

    pageTest("a step that fails leaves the last report", async (user) => {
      await user.drop([write("report.json", command(["trace.pb", "--format", "json"]).stdout)]);
      const before = await user.json();
      assert.equal(await user.page.$eval("#downloads [value=pprof]", (button) => button.disabled), true);
      await user.choose("#cost", "gzip");
      assert.match(await user.message(), /Cost “gzip”/);
      assert.equal(await user.chosen("#cost"), "");
      await user.drop([write("<b>photo.png", Buffer.from("\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "latin1"))]);
      assert.match(await user.message(), /^<b>photo\.png is an image/);
      assert.doesNotMatch(await user.message(), /--/);
      assert.equal(await user.isVisible("#report"), true);
      assert.deepEqual(await user.json(), before);
      await user.click("#back");
      assert.deepEqual(await user.texts("#files .name"), ["report.json"]);
      await user.drop(["trace.pb"]);
      await user.click("#compare");
      assert.deepEqual(await user.json(), json(["diff", join(folder, "report.json"), "trace.pb"]));
    });

    pageTest("a file that needs a schema waits for it", async (user) => {
      await user.drop(["trace.pb"]);
      await user.drop([write("shelf.json", '{"books": [{"title": "Emma"}], "loans": [1]}')]);
      assert.match(await user.message(), /“Add a schema”/);
      await user.drop(SCHEMA);
      assert.equal((await user.json()).root, "library.Shelf");
    });

    pageTest("a report names controls, and shows damage as the command does", async (user) => {
      await user.drop(["shelf.pb"]);
      assert.match(await user.inReport("#remarks"), /“Add a schema”/);
      assert.doesNotMatch(await user.inReport("#remarks"), /--/);
      await user.drop(["shelf_cut.pb", ...SCHEMA]);
      await user.choose("#type", "library.Shelf");
      assert.equal(`damaged: ${await user.inReport(".damage li")}`, String(command(["shelf_cut.pb", ...SHELF, "-q"]).stderr).trim());
    });

    pageTest("a click on a download takes the key that was just typed", async (user) => {
      await user.drop(["shelf.pb", ...SCHEMA]);
      await user.typeKey("Book.title");
      assert.deepEqual(await user.json(), json(["shelf.pb", "--proto", "library.proto", "--by", "Book.title"]));
    });

    pageTest("the toolbar takes the report's theme, and a menu keeps the search", async (user) => {
      const toolbarColor = () => user.page.$eval("header", (header) => getComputedStyle(header).backgroundColor);
      await user.drop(["trace.pb"]);
      const light = await toolbarColor();
      await user.page.$eval("#report", ({ contentDocument }) => contentDocument.querySelector("#search").focus());
      await user.page.keyboard.type("timestamp");
      await user.page.$eval("#report", ({ contentDocument }) => contentDocument.querySelector("#theme").click());
      await user.page.waitForFunction(() => document.documentElement.style.colorScheme === "dark");
      assert.notEqual(await toolbarColor(), light);
      await user.choose("#key", "thread");
      await user.page.waitForFunction(() => frames[0].document.querySelector("#search").value === "timestamp");
      await user.page.evaluate(() => localStorage.clear());
    });

    pageTest("a phone has one line of toolbar, and the focus goes to the report", async (user) => {
      await user.page.setViewport({ width: 375, height: 667 });
      await user.startPicking("#choose", ["trace.pb"]);
      await user.page.waitForFunction(() => document.activeElement.id === "report");
      assert.ok((await user.page.$eval("#report", (frame) => frame.getBoundingClientRect().top)) < 50);
      await user.click("#options");
      assert.deepEqual(await user.json(), json(["trace.pb"]));
      assert.ok((await user.page.$eval("html", (html) => html.scrollWidth)) <= 375);
    });

    const readTwice = async (user) => {
      const path = longTrace(20);
      await user.drop([path]);
      await user.choose("#key", "atrace");
      assert.deepEqual((await user.json()).fields, json([path, "--by", "atrace"]).fields);
    };
    pageTest("a long file can be read twice", readTwice);
    pageTest("so it can in a browser whose engine cannot wait for a stream", readTwice, pageWithoutStreams());
    pageTest("so it can while the browser collects garbage", readTwice, pageThatCollectsGarbage());

    pageTest("a long read shows its progress, and cancelling it leaves the last report", async (user) => {
      const path = longTrace(100);
      await user.drop([path]);
      await user.page.$eval("#status", (status) => {
        new MutationObserver((_, observer) => {
          if (!/^Reading long\.pb: \d\d MB of 10\d MB$/.test(status.textContent)) return;
          observer.disconnect();
          document.querySelector("#cancel").click();
        }).observe(status, { childList: true });
      });
      await user.choose("#cost", "gzip");
      assert.equal(await user.chosen("#cost"), "");
      assert.equal(await user.isVisible("#report"), true);
      assert.deepEqual((await user.json()).fields, json([path]).fields);
    });
  });
}
