// Drives the page to drop a file on, in Chromium and in Firefox, and holds it to the command.
// PROTOPROFILE_PAGE names the page, and PROTOPROFILE the command.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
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
  Chromium: { executablePath: process.env.CHROMIUM ?? which(["chromium"]), args: ["--no-sandbox"] },
  Firefox: { browser: "firefox", executablePath: process.env.FIREFOX ?? which(["firefox-esr", "firefox"]) },
};

after(() => rmSync(folder, { recursive: true }));

const command = (args, cwd = "fixtures") => spawnSync(program, args, { cwd, maxBuffer: 1 << 28 });
const json = (args) => JSON.parse(command([...args, "--format", "json"]).stdout);

/** A trace of about this many megabytes. */
function longTrace(megabytes) {
  const path = join(folder, "long.pb");
  const trace = readFileSync("fixtures/trace.pb");
  const megabyte = Buffer.concat(Array(Math.ceil(1e6 / trace.length)).fill(trace));
  writeFileSync(path, "");
  for (let written = 0; written < megabytes; written++) appendFileSync(path, megabyte);
  return path;
}

/** The address of a copy of the page whose worker finds no streams. */
function pageWithoutStreams() {
  const path = join(folder, "without-streams.html");
  const [start, rest] = readFileSync(new URL(address), "utf8").split('"ReadableStreamBYOBReader" in self');
  assert.ok(rest);
  writeFileSync(path, `${start}false${rest}`);
  return pathToFileURL(path).href;
}

/** What a user can do with an open page. Each action waits for its outcome. */
function userOf(page) {
  const settled = () => page.waitForSelector("#working[hidden]", { timeout: 120_000 });
  const inReport = (selector) =>
    page.$eval("#report", (frame, wanted) => frame.contentDocument.querySelector(wanted).textContent, selector);
  const startOpening = async (path) => {
    // The button sets what the dialog's choice is for, and the dialog itself is left out.
    await page.$eval("#picker", (picker) => (picker.click = () => {}));
    await page.click("#open");
    await (await page.$("#picker")).uploadFile(path);
  };
  return {
    page,
    settled,
    inReport,
    startOpening,
    message: () => page.$eval("#message", (line) => line.checkVisibility() && line.textContent),
    async drop(names, isOnReport = false) {
      const files = names.map((name) => [basename(name), [...readFileSync(resolve("fixtures", name))]]);
      await page.evaluate(
        (files, isOnReport) => {
          const dataTransfer = new DataTransfer();
          for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
          const target = isOnReport ? document.querySelector("#report").contentDocument.body : document.body;
          target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
        },
        files,
        isOnReport,
      );
      await settled();
    },
    async choose(menu, value) {
      assert.deepEqual(await page.select(menu, value), [value]);
      await settled();
    },
    async download(format) {
      const bytes = await page.evaluate(async (format) => {
        const saved = new Promise((resolve) => (URL.createObjectURL = (blob) => (resolve(blob), "#")));
        HTMLAnchorElement.prototype.click = () => {};
        document.querySelector(`#downloads [value=${format}]`).click();
        return [...new Uint8Array(await (await saved).arrayBuffer())];
      }, format);
      return Buffer.from(bytes);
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

    pageTest("its figures and its pprof are those of the command", async (user) => {
      await user.drop(["trace.pb"]);
      assert.match(await user.inReport("#title"), /^Trace: /);
      assert.deepEqual(JSON.parse(await user.download("json")), json(["trace.pb"]));
      assert.deepEqual(gunzipSync(await user.download("pprof")), gunzipSync(command(["trace.pb", "-"]).stdout));
      assert.equal(String(await user.download("html")), String(command(["trace.pb", "--format", "html"]).stdout));
    });

    pageTest("the menus are --by, --cost and --type", async (user) => {
      await user.drop(["trace.pb"]);
      await user.choose("#key", "thread");
      for (const cost of ["gzip", "zstd", "snappy"]) {
        await user.choose("#cost", cost);
        assert.deepEqual(JSON.parse(await user.download("json")), json(["trace.pb", "--by", "thread", "--cost", cost]));
      }
      await user.choose("#key", "");
      await user.choose("#type", " raw");
      assert.deepEqual(JSON.parse(await user.download("json")), json(["trace.pb", "--raw", "--cost", "snappy"]));
    });

    pageTest("a schema gives names, and a second file a diff", async (user) => {
      await user.drop(["shelf.pb"]);
      await user.drop(SCHEMA);
      await user.choose("#type", "library.Shelf");
      await user.choose("#key", " own");
      await user.page.type("#own-key", "Book.title\n");
      await user.settled();
      await user.drop(["shelf_next.pb"], true);
      assert.match(await user.inReport("#summary"), /^old: shelf\.pb → new: shelf_next\.pb/);
      assert.deepEqual(JSON.parse(await user.download("json")), json(["diff", "shelf.pb", "shelf_next.pb", ...SHELF, "--by", "Book.title"]));
      await user.page.click("#files button");
      await user.settled();
      assert.match(await user.inReport("#summary"), /^shelf_next\.pb/);
    });

    pageTest("a wrong or damaged file gets the message of the command", async (user) => {
      const name = "<b>photo.png";
      writeFileSync(join(folder, name), Buffer.from("\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "latin1"));
      await user.drop([join(folder, name)]);
      assert.equal(await user.message(), String(command([name], folder).stderr).trim());
      await user.drop(["shelf_cut.pb", ...SCHEMA]);
      await user.choose("#type", "library.Shelf");
      assert.equal(`damaged: ${await user.inReport(".damage li")}`, String(command(["shelf_cut.pb", ...SHELF, "-q"]).stderr).trim());
    });

    const readTwice = async (user) => {
      const path = longTrace(20);
      await user.startOpening(path);
      await user.page.waitForSelector("#key", { visible: true });
      await user.settled();
      await user.choose("#key", "atrace");
      assert.deepEqual(JSON.parse(await user.download("json")).fields, json([path, "--by", "atrace"]).fields);
    };
    pageTest("a long file can be read twice", readTwice);
    pageTest("so it can in a browser whose engine cannot wait for a stream", readTwice, pageWithoutStreams());

    pageTest("a long read shows its progress, and can be cancelled and run again", async (user) => {
      const path = longTrace(150);
      await user.page.$eval("#status", (status) => {
        new MutationObserver((_, observer) => {
          if (!/^Reading long\.pb: \d\d MB of 15\d MB$/.test(status.textContent)) return;
          observer.disconnect();
          document.querySelector("#cancel").click();
        }).observe(status, { childList: true });
      });
      await user.startOpening(path);
      await user.page.waitForSelector("#retry", { visible: true });
      assert.equal(await user.message(), "Cancelled.");
      await user.page.click("#retry");
      await user.settled();
      assert.deepEqual(JSON.parse(await user.download("json")).fields, json([path]).fields);
    });
  });
}
