// Measures whenever a file or a choice changes, and shows the report's own page in a frame.

const frame = /** @type {HTMLIFrameElement} */ (byId("report"));
const progress = /** @type {HTMLProgressElement} */ (byId("progress"));
const downloads = [...byId("downloads").querySelectorAll("button")];
const megabytes = new Intl.NumberFormat("en", { style: "unit", unit: "megabyte", maximumFractionDigits: 0 });

/** The engine of the last run. @type {Engine | null} */
let engine = null;
/** Whether the first files have been measured. If not, the next ones take their place. */
let hasReport = false;

/** @param {"welcome" | "working" | "stopped" | "report"} shown */
function showOnly(shown) {
  for (const id of ["welcome", "working", "stopped", "report"]) byId(id).hidden = id !== shown;
  byId("downloads").hidden = shown !== "report";
  byId("menus").hidden = shown === "welcome";
  byId("compare").hidden = shown === "welcome";
}

/** @param {string} message @param {boolean} isFailure */
function showStop(message, isFailure) {
  byId("message").textContent = message;
  byId("message").classList.toggle("failed", isFailure);
  byId("retry").hidden = isFailure;
  showOnly("stopped");
}

/** @param {unknown} error */
function showFailure(error) {
  showStop(`error: ${error instanceof Error ? error.message : error}`, true);
}

/** @param {File} file @param {number} offset */
function showProgress(file, offset) {
  progress.value = offset / (file.size || 1);
  byId("status").textContent = `Reading ${file.name}: ${megabytes.format(offset / 1e6)} of ${megabytes.format(file.size / 1e6)}`;
}

/** The files as the engine takes them: all in one list, and a `Question` that names them by index. */
function question() {
  const all = Object.values(given).flat();
  const described = Object.entries(given).map(([list, files]) => [
    list,
    files.map((file) => ({ index: all.indexOf(file) + 1, name: file.name, size: file.size })),
  ]);
  return { all, asked: { ...Object.fromEntries(described), options: choices() } };
}

async function measure() {
  engine?.stop();
  engine = null;
  listFiles(measure);
  if (!given.files.length) {
    hasReport = false;
    return showOnly("welcome");
  }
  const { all, asked } = question();
  const own = new Engine(all, showProgress);
  engine = own;
  byId("status").textContent = "Starting";
  progress.removeAttribute("value");
  showOnly("working");
  try {
    // Where no type can be listed, measuring says why.
    const listed = await own.ask({ types: asked }).catch(() => new Blob(['{"types": []}']));
    /** @type {{types: {name: string}[]}} */
    const { types } = JSON.parse(await listed.text());
    if (engine === own) offerTypes(types.map((type) => type.name));
    const keys = JSON.parse(await (await own.ask({ measure: asked })).text());
    const page = await (await own.ask({ render: "html" })).text();
    if (engine !== own) return;
    hasReport = true;
    offerKeys(keys);
    for (const button of downloads) button.hidden = button.value === "pprof" && given.newerFiles.length > 0;
    frame.srcdoc = page;
  } catch (error) {
    if (engine === own) showFailure(error);
  }
}

/** @param {File[]} files @param {boolean} areNewer */
function openFiles(files, areNewer) {
  const before = given.files;
  take(files, areNewer);
  hasReport &&= given.files === before;
  measure();
}

/** @param {File[]} files */
function drop(files) {
  openFiles(files, hasReport);
}

/** @param {string} format which is also the ending of the file */
async function download(format) {
  const bytes = await engine?.ask({ render: format });
  if (!bytes) return;
  const name = given.newerFiles.length ? "diff" : given.files[0].name;
  const address = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href: address, download: `${name}.${format}` }).click();
  // The browser reads the address only once the user has chosen where to save.
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

frame.onload = () => {
  if (!frame.srcdoc || !engine) return;
  // The frame gets the events of a drag over it, and the page does not.
  if (frame.contentWindow) acceptDrops(frame.contentWindow, drop);
  showOnly("report");
};
acceptDrops(window, drop);
onChoice(measure);
byId("open").onclick = () => pick((files) => openFiles(files, false));
byId("choose").onclick = byId("open").onclick;
byId("compare").onclick = () => pick((files) => openFiles(files, true));
byId("add-schema").onclick = () =>
  pick((files) => {
    addSchema(files);
    measure();
  });
byId("retry").onclick = measure;
byId("cancel").onclick = () => {
  engine?.stop();
  engine = null;
  showStop("Cancelled.", false);
};
for (const button of downloads) button.onclick = () => download(button.value).catch(showFailure);
resetMenus();
