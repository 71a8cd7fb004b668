// The events that tie the chart, the table and the address together.

/** @param {Row} row @param {Row[]} [rest] the children that one bar stands for */
function describe(row, rest) {
  const [count, min, median, max] = row.figures.map(grouped);
  const payloads = isDiff ? "" : ` · count ${count} · min ${min} · median ${median} · max ${max}`;
  const figures = rest ? `${grouped(rest.length)} more · ${weightOf(together(rest))}` : weightOf(row) + payloads;
  byId("detail").replaceChildren(element("b", pathOf(row)), ` · ${figures}`);
}

/** @param {Row} row */
function select(row) {
  state.selected = row;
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
  const crumbs = lineage(row).map((step) => link(step.label.slice(0, 60), () => (step === root ? goTo(root) : zoom(step))));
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
}

/** Marks and opens the rows that the controls ask for, and returns the best of them. */
function applySearch() {
  const { outermost, exact, count } = search(searchBox.value, filterBox.value);
  const scope = about.isPartial ? " on this page" : "";
  byId("found").textContent = state.isSearching ? `${counted(count, "path")}${scope}, ${weightOf(together(outermost))}` : "";
  for (const row of rows) {
    // Without a search, the large rows are open or, in a diff, the large changes.
    const matters = isDiff ? row.change > root.change / 5 : row.width > root.width / 5;
    row.isOpen = state.isSearching ? row.children.some((child) => child.holdsMatch) : matters;
  }
  return (exact.length ? exact : outermost).reduce((best, row) => (best === root || row.width > best.width ? row : best), root);
}

function runSearch() {
  // Back returns from a search to the place that it has left.
  const isStep = state.zoomed !== root;
  show(root, applySearch());
  writeAddress(isStep);
}

function showAddress() {
  const row = readAddress();
  const best = applySearch();
  writeTitle();
  writeRemarks();
  show(row, row === root ? best : row);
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
byId("table").onkeydown = (event) => {
  const next = navigate(event.key);
  if (next) select(next);
  else if (event.key === "Enter") zoom(state.selected);
  else if (event.key === "Backspace" || (event.key === "Escape" && !state.isSearching)) zoom(state.zoomed.parent ?? root, state.selected);
  else return;
  event.preventDefault();
};
document.onkeydown = (event) => {
  if (event.key === "Escape" && state.isSearching) goTo(root);
  if (event.key !== "/" || event.target === searchBox) return;
  event.preventDefault();
  searchBox.select();
};
searchBox.oninput = filterBox.onchange = runSearch;
searchBox.addEventListener("keydown", ({ key }) => {
  if (key === "Enter" || key === "ArrowDown") byId("table").focus({ preventScroll: true });
});
measureBox.onchange = () => {
  writeAddress(false);
  showAddress();
};
byId("copy").onclick = () => navigator.clipboard.writeText(pathOf(state.selected));
byId("theme").onclick = () => {
  applyTheme(isDarkTheme() ? "light" : "dark");
  drawChart();
};
matchMedia("(prefers-color-scheme: dark)").onchange = drawChart;
window.onpopstate = showAddress;
new ResizeObserver(() => {
  drawChart();
  drawTable();
}).observe(document.body);

// A page that is served over plain HTTP has no clipboard.
byId("copy").hidden = !navigator.clipboard;
filterBox.hidden = !isDiff;
measureBox.hidden = !about.cost;
measureBox.options[0].text = `Compressed: ${about.cost}`;
byId("headings").append(...HEADINGS.map((heading) => element("th", heading)));
byId("table").style.setProperty("--figures", String(HEADINGS.length - 1));
canvas.height = 4 * BAR_HEIGHT * devicePixelRatio;
applyTheme();
writeSummary();
showAddress();
