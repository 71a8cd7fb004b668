// The events that tie the chart, the table and the address together. There are four ways to move,
// and each calls the one before it: `select` picks a row, `show` zooms the chart and the table to a
// row, `zoom` also records that in the address, and `goTo` also ends any search.

/** The row that was last selected under each zoom, to which Back returns. @type {Map<Row, Row>} */
const selections = new Map();
const CRUMB_LENGTH = 60;

/** All the figures of a row, in one line. @param {Row} row */
function figuresOf(row) {
  const parts = [sizeSummary(row)];
  // Below a kilobyte, the rounded sizes are exact.
  if (Math.max(row.bytes, row.oldBytes) >= 1000) {
    const bytes = `${inFull(row.bytes)} bytes`;
    parts.push(isDiff ? `${inFull(row.oldBytes)} → ${bytes} (${signedInFull(deltaOf(row))})` : bytes);
  }
  if (row.payloads.length) {
    const [min, median, max] = row.payloads.map(grouped);
    parts.push(`count ${grouped(row.count)}`, `${about.cost ? "raw " : ""}min ${min}`, `median ${median}`, `max ${max}`);
  }
  return parts.join(" · ");
}

/** Writes the path and the figures of `row` under the chart. @param {Row} row @param {Row[]} [rest] the children that one bar stands for */
function describe(row, rest) {
  const sizes = together(rest ?? [row]);
  let figures = rest ? `${grouped(rest.length)} more · ${sizeSummary(sizes)}` : figuresOf(row);
  if (sizes.holdsChange && !deltaOf(sizes)) figures += " · changed within";
  const path = element("b");
  path.title = pathOf(row);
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

/** @param {Row} row */
function crumb(row) {
  const label = labelWithin(row, CRUMB_LENGTH).slice(0, CRUMB_LENGTH);
  return link(label, () => (row === root ? goTo(root) : zoom(row)));
}

function scrollToLastCrumb() {
  byId("crumbs").scrollLeft = byId("crumbs").scrollWidth;
}

/** Zooms to `row`, without changing the address. @param {Row} row @param {Row} selected */
function show(row, selected) {
  state.zoomed = row;
  row.isOpen = true;
  byId("missing").hidden = true;
  byId("crumbs").replaceChildren(...lineage(row).map(crumb));
  scrollToLastCrumb();
  select(selected);
}

function endSearch() {
  searchBox.value = "";
  filterBox.value = "";
  applySearch();
}

/** Ends the search if that would hide `selected`. @param {Row} row @param {Row} [selected] */
function zoom(row, selected = row) {
  // Zooming to a time window's `(5 more)` row zooms to the window, which then lists all its values.
  if (row.parent && row === restRows.get(row.parent)) {
    zoom(row.parent);
    return;
  }
  if (selected !== root && !survivesSearch(selected)) endSearch();
  show(row, selected);
  writeAddress({ isStep: true });
  byId("table").focus({ preventScroll: true });
}

/** Ends any search, and zooms. @param {Row} row */
function goTo(row) {
  endSearch();
  zoom(row);
  followSelection();
}

/**
 * Runs the search and the filter, shows the total of the matches, and returns the outermost ones.
 */
function writeFound() {
  const matches = search(searchBox.value, filterBox.value);
  const outermost = matches.filter((row) => !liesInMatch(row));
  let scope = "";
  if (about.isPartial) scope = " on this page";
  if (state.isTimeline) scope = " in the timeline";
  const found = `${counted(matches.length, "path")}${scope}, ${sizeSummary(together(outermost))}`;
  byId("found").textContent = state.isSearching ? found : "";
  if (state.isSearching && state.isTimeline) byId("found").append(" · ", link("Search the fields", () => showView("fields")));
  return outermost;
}

/** The widest of some rows, or the root if there are none. @param {Row[]} some */
function widest(some) {
  return some.reduce((best, row) => (row.width > best.width ? row : best), some[0] ?? root);
}

/** @param {Row} row */
function startsOpen(row) {
  if (state.isSearching) return row.children.some((child) => child.holdsMatch);
  if (state.isTimeline) return true;
  return isDiff ? row.largestChange > root.largestChange / 5 : row.width > root.width / 5;
}

/** Marks and opens the rows that the controls ask for, and returns the one to select. */
function applySearch() {
  const outermost = writeFound();
  shareSearch();
  for (const row of rows) row.isOpen = startsOpen(row);
  if (state.isTimeline && !state.isSearching) return widest(root.children.filter((row) => row.isWindow));
  return widest(outermost);
}

function runSearch() {
  const wasSearching = state.isSearching;
  const wasZoomed = state.zoomed !== root;
  show(root, applySearch());
  // Typing a search adds one entry to the history, so Back returns to where the search began.
  writeAddress({ isStep: wasZoomed || state.isSearching !== wasSearching });
  followSelection();
}

/** Writes all that depends on which tree and which bytes are shown. */
function writeForMenus() {
  // A page that is served over plain HTTP has no clipboard, and a row of the timeline has no path.
  byId("copy").hidden = !navigator.clipboard || state.isTimeline;
  writeTitle();
  writeRemarks();
  writeHeadings();
}

/** Switches between the timeline and the fields, and keeps the search. @param {string} view a value of the menu */
function showView(view) {
  viewBox.value = view;
  applyMenus();
  writeForMenus();
  zoom(root, applySearch());
}

/** Shows the place that the address names, as on loading or after Back. */
function showAddress() {
  const { row, missing } = readAddress();
  const best = applySearch();
  const earlier = selections.get(row);
  writeForMenus();
  if (earlier && earlier !== root && survivesSearch(earlier)) show(row, earlier);
  else show(row, row === root ? best : row);
  byId("missing").textContent = `The link leads to ${missing}, which is not on this page. It shows the whole instead.`;
  byId("missing").hidden = missing === null;
  if (state.isSearching) followSelection();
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

/** The first click of a double click may have put another row under the pointer. @param {MouseEvent} event */
function isSecondClick(event) {
  return event.detail > 1;
}

canvas.addEventListener("mousemove", (event) => {
  const bar = barUnder(event);
  describe(bar?.row ?? state.selected, bar?.rest);
});
canvas.onmouseleave = () => describe(state.selected);
canvas.addEventListener("click", (event) => {
  const bar = barUnder(event);
  if (!bar || isSecondClick(event)) return;
  if (bar.rest) zoom(bar.row, bar.rest.find(survivesSearch) ?? bar.rest[0]);
  else if (bar.row === root) goTo(root);
  // The top bar is the zoomed row, so a click on it zooms out.
  else if (bar.level === 0) zoom(bar.row.parent ?? root, bar.row);
  else zoom(bar.row);
});
scroller.onscroll = drawTable;
byId("rows").onclick = (event) => {
  const target = /** @type {Element} */ (event.target);
  const row = listed[Number(target.closest("tr[id]")?.id.slice("row-".length))];
  if (!row || isSecondClick(event) || !getSelection()?.isCollapsed) return;
  if (target.closest(".toggle")) row.isOpen = !row.isOpen;
  else if (target.closest("td:first-child")) return zoom(row);
  select(row);
};
byId("table").tabIndex = 0;

/** Keys such as Alt+Left are the browser's. @param {KeyboardEvent} event */
function isForBrowser(event) {
  return event.altKey || event.ctrlKey || event.metaKey;
}

/** Does what a key means in the table, and returns whether it means anything. @param {KeyboardEvent} event */
function obeyKey({ key, shiftKey }) {
  if (shiftKey && key === "ArrowLeft") {
    scroller.scrollLeft -= COLUMN_WIDTH;
  } else if (shiftKey && key === "ArrowRight") {
    scroller.scrollLeft += COLUMN_WIDTH;
  } else if (key === "Enter") {
    zoom(state.selected);
  } else if (key === "Backspace" || (key === "Escape" && !state.isSearching)) {
    zoom(state.zoomed.parent ?? root, state.selected);
  } else {
    const next = navigate(key);
    if (!next) return false;
    select(next);
  }
  return true;
}

byId("table").onkeydown = (event) => {
  if (isForBrowser(event) || !obeyKey(event)) return;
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
searchBox.oninput = runSearch;
filterBox.onchange = runSearch;
searchBox.addEventListener("keydown", ({ key }) => {
  if (key === "Enter" || key === "ArrowDown") byId("table").focus({ preventScroll: true });
});
viewBox.onchange = () => showView(viewBox.value);
measureBox.onchange = () => {
  applyMenus();
  writeAddress({ isStep: false });
  writeFound();
  writeForMenus();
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
const resizing = new ResizeObserver(() => {
  listRows();
  drawChart();
  drawTable();
  scrollToLastCrumb();
});
resizing.observe(canvas);
resizing.observe(scroller);

viewBox.hidden = !timelineRows.length;
filterBox.hidden = !isDiff;
measureBox.hidden = !about.cost;
applyTheme();
if (document.documentElement.style.colorScheme) shareTheme();
writeSummary();
showAddress();
