// The events that tie the chart, the table and the address together.

/** The row that was last selected under each zoom, to which Back returns. @type {Map<Row, Row>} */
const selections = new Map();

/** The sizes to the byte, unless the rounded ones are that already. @param {Sizes} sizes */
function exactly({ bytes, oldBytes }) {
  if (Math.max(bytes, oldBytes) < 1000) return "";
  return isDiff ? ` · ${grouped(oldBytes)} → ${grouped(bytes)} bytes (${signed(bytes - oldBytes)})` : ` · ${grouped(bytes)} bytes`;
}

/** @param {Row} row @param {Row[]} [rest] the children that one bar stands for */
function describe(row, rest) {
  const [count, min, median, max] = row.figures.map(grouped);
  const payloads = isDiff || state.isTimeline ? "" : ` · count ${count} · ${about.cost ? "raw " : ""}min ${min} · median ${median} · max ${max}`;
  const figures = rest ? `${grouped(rest.length)} more · ${weightOf(together(rest))}` : weightOf(row) + exactly(row) + payloads;
  const path = Object.assign(element("b"), { title: pathOf(row) });
  path.append(element("bdi", pathOf(row)));
  byId("detail").replaceChildren(path, element("span", " · ", "joint"), element("span", figures));
}

/** @param {Row} row */
function select(row) {
  state.selected = row;
  selections.set(state.zoomed, row);
  for (const above of lineage(row).slice(0, -1)) above.isOpen = true;
  listRows();
  drawChart();
  drawTable();
  scrollToSelection();
  describe(row);
}

/** Shows `row` as the whole, and leaves the address as it is. @param {Row} row @param {Row} selected */
function show(row, selected) {
  state.zoomed = row;
  row.isOpen = true;
  byId("missing").hidden = true;
  const crumbs = lineage(row).map((step) => link(labelWithin(step, 60).slice(0, 60), () => (step === root ? goTo(root) : zoom(step))));
  byId("crumbs").replaceChildren(...crumbs);
  select(selected);
}

/** @param {Row} row @param {Row} [selected] */
function zoom(row, selected = row) {
  show(row, selected);
  writeAddress(true);
  byId("table").focus({ preventScroll: true });
}

/** Ends any search, and zooms. @param {Row} row */
function goTo(row) {
  searchBox.value = filterBox.value = "";
  applySearch();
  zoom(row);
  followSelection();
}

/** Marks the rows that the controls ask for, and writes their sum. */
function writeFound() {
  const found = search(searchBox.value, filterBox.value);
  const scope = about.isPartial ? " on this page" : "";
  byId("found").textContent = state.isSearching ? `${counted(found.count, "path")}${scope}, ${weightOf(together(found.outermost))}` : "";
  return found;
}

function fullestWindow() {
  const windows = root.children.filter((row) => row.isWindow);
  return windows.reduce((fullest, row) => (row.bytes > fullest.bytes ? row : fullest), windows[0] ?? root);
}

/** Marks and opens those rows, and returns the best of them. */
function applySearch() {
  const { outermost, exact } = writeFound();
  shareSearch();
  for (const row of rows) {
    // Without a search, the large rows are open or, in a diff, the large changes.
    const matters = isDiff ? row.change > root.change / 5 : row.width > root.width / 5;
    row.isOpen = state.isSearching ? row.children.some((child) => child.holdsMatch) : matters || state.isTimeline;
  }
  if (state.isTimeline && !state.isSearching) return fullestWindow();
  return (exact.length ? exact : outermost).reduce((best, row) => (best === root || row.width > best.width ? row : best), root);
}

function runSearch() {
  // Back returns from a search to the place that it has left.
  const isStep = state.zoomed !== root;
  show(root, applySearch());
  writeAddress(isStep);
}

/** Whether a search leaves `row` in the table. @param {Row} row */
function isFound(row) {
  return !state.isSearching || row.holdsMatch || lineage(row).some((above) => above.isMatch);
}

/** Writes all that depends on which tree and which bytes are shown. */
function writeMeasured() {
  // A page that is served over plain HTTP has no clipboard, and a row of the timeline has no path.
  byId("copy").hidden = !navigator.clipboard || state.isTimeline;
  writeTitle();
  writeRemarks();
  writeHeadings();
}

function showAddress() {
  const { row, missing } = readAddress();
  const best = applySearch();
  const earlier = selections.get(row);
  writeMeasured();
  if (earlier && earlier !== root && isFound(earlier)) show(row, earlier);
  else show(row, row === root ? best : row);
  byId("missing").textContent = `The link leads to ${missing}, which is not on this page. It shows the whole instead.`;
  byId("missing").hidden = missing === null;
}

/** @param {string} [chosen] the theme to keep from now on */
function applyTheme(chosen) {
  try {
    if (chosen) localStorage.setItem("protoprofile-theme", chosen);
    chosen = localStorage.getItem("protoprofile-theme") ?? "";
  } catch {
    // A sandboxed frame has no storage, and the theme then lasts until a reload.
  }
  document.documentElement.style.colorScheme = chosen ?? "";
}

canvas.addEventListener("mousemove", (event) => {
  const bar = barUnder(event);
  describe(bar?.row ?? state.selected, bar?.rest);
});
canvas.onmouseleave = () => describe(state.selected);
canvas.addEventListener("click", (event) => {
  const bar = barUnder(event);
  if (bar?.rest) zoom(bar.row, bar.rest[0]);
  else if (bar?.row === root) goTo(root);
  else if (bar) zoom(bar.level ? bar.row : (bar.row.parent ?? root), bar.row);
});
scroller.onscroll = drawTable;
byId("rows").onclick = (event) => {
  const target = /** @type {Element} */ (event.target);
  const row = listed[Number(target.closest("tr[id]")?.id.slice("row-".length))];
  if (!row || !getSelection()?.isCollapsed) return;
  if (target.closest(".toggle")) row.isOpen = !row.isOpen;
  else if (target.closest("td:first-child")) return zoom(row);
  select(row);
};
byId("table").tabIndex = 0;
/** Keys such as Alt+Left are the browser's. @param {KeyboardEvent} event */
const isForBrowser = (event) => event.altKey || event.ctrlKey || event.metaKey;
byId("table").onkeydown = (event) => {
  if (isForBrowser(event)) return;
  const sideways = event.shiftKey && ["ArrowLeft", "ArrowRight"].includes(event.key);
  const next = sideways ? null : navigate(event.key);
  if (sideways) scroller.scrollLeft += event.key === "ArrowLeft" ? -COLUMN_WIDTH : COLUMN_WIDTH;
  else if (next) select(next);
  else if (event.key === "Enter") zoom(state.selected);
  else if (event.key === "Backspace" || (event.key === "Escape" && !state.isSearching)) zoom(state.zoomed.parent ?? root, state.selected);
  else return;
  event.preventDefault();
  followSelection();
};
document.onkeydown = (event) => {
  // Some keyboards type a slash with AltGr, which counts as Control and Alt.
  if (isForBrowser(event) && !event.getModifierState("AltGraph")) return;
  if (event.key === "Escape" && state.isSearching) goTo(root);
  if (event.key !== "/" || event.target === searchBox) return;
  event.preventDefault();
  searchBox.select();
};
searchBox.oninput = filterBox.onchange = runSearch;
searchBox.addEventListener("keydown", ({ key }) => {
  if (key === "Enter" || key === "ArrowDown") byId("table").focus({ preventScroll: true });
});
viewBox.onchange = () => {
  applyMenus();
  writeMeasured();
  zoom(root, applySearch());
};
measureBox.onchange = () => {
  applyMenus();
  writeAddress(false);
  writeFound();
  writeMeasured();
  select(state.selected);
};
byId("copy").onclick = () => navigator.clipboard.writeText(pathOf(state.selected));
byId("theme").onclick = () => {
  applyTheme(isDarkTheme() ? "light" : "dark");
  drawChart();
  shareTheme();
};
matchMedia("(prefers-color-scheme: dark)").onchange = () => {
  drawChart();
  shareTheme();
};
window.onpopstate = showAddress;
new ResizeObserver(() => {
  listRows();
  drawChart();
  drawTable();
}).observe(document.body);

viewBox.hidden = !timelineRows.length;
filterBox.hidden = !isDiff;
measureBox.hidden = !about.cost;
measureBox.options[0].text = `Compressed: ${about.cost}`;
canvas.height = 4 * BAR_HEIGHT * devicePixelRatio;
applyTheme();
if (document.documentElement.style.colorScheme) shareTheme();
writeSummary();
showAddress();
