// Records Chromium while a page does a fixed amount of work: node record.mjs OUTPUT CATEGORY...
// In place of the categories, it takes a file CONFIG.pb that holds an encoded TraceConfig.
import { readFileSync, writeFileSync } from "node:fs";
import { chromium } from "playwright-core";

const TURNS = 500;
const MEMORY_DUMPS = 20;
const [output, ...includedCategories] = process.argv.slice(2);

async function work(turns) {
  for (let turn = 0; turn < turns; turn++) {
    const items = Array.from({ length: 20 + (turn % 30) }, (_, index) => `<li>${turn} ${index}</li>`);
    document.body.innerHTML = `<ul>${items.join("")}</ul>`;
    performance.mark(`height ${document.body.offsetHeight}`);
    await new Promise((resume) => (turn % 5 ? setTimeout(resume) : requestAnimationFrame(resume)));
  }
}

const browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });
const page = await browser.newPage();
const session = await browser.newBrowserCDPSession();
const traceConfig = { includedCategories, excludedCategories: ["*"], traceBufferSizeInKb: 200_000 };
const configFile = includedCategories.find((name) => name.endsWith(".pb"));
const config = configFile ? { perfettoConfig: readFileSync(configFile, "base64") } : { traceConfig };
await session.send("Tracing.start", { ...config, transferMode: "ReturnAsStream", streamFormat: "proto" });
await page.evaluate(work, TURNS);
// Chromium dumps its memory only when it is asked to.
if (includedCategories.includes("disabled-by-default-memory-infra")) {
  for (let dump = 0; dump < MEMORY_DUMPS; dump++) {
    await session.send("Tracing.requestMemoryDump", { levelOfDetail: "detailed" });
    await page.evaluate(work, TURNS / MEMORY_DUMPS);
  }
}
const completed = new Promise((resolve) => session.once("Tracing.tracingComplete", resolve));
await session.send("Tracing.end");
const { stream } = await completed;
const pieces = [];
for (let isRead = false; !isRead; ) {
  const { data, base64Encoded, eof } = await session.send("IO.read", { handle: stream });
  pieces.push(Buffer.from(data, base64Encoded ? "base64" : "utf8"));
  isRead = eof;
}
writeFileSync(output, Buffer.concat(pieces));
await browser.close();
