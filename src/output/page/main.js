// The heading, and the events that tie the chart to the table.

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const measureBox = /** @type {HTMLSelectElement} */ (byId("measure"));

/** @param {Row} row */
function describe(row) {
  const [count, min, median, max] = row.figures.map(grouped);
  const figures = isDiff
    ? `${size(row.oldBytes)} → ${size(row.bytes)} (${growth(row).join(", ")})`
    : `${size(row.bytes)} (${share(row.bytes, root.bytes)}) · count ${count} · min ${min} · median ${median} · max ${max}`;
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

/** @param {Row} row @param {Row} [selected] */
function zoom(row, selected = row) {
  state.zoomed = row;
  row.isOpen = true;
  const crumbs = lineage(row).map((step) => {
    const crumb = element("button", step.label.slice(0, 60));
    crumb.onclick = () => {
      zoom(step);
      byId("table").focus({ preventScroll: true });
    };
    return crumb;
  });
  byId("crumbs").replaceChildren(...crumbs);
  select(selected);
}

/** Opens the rows that matter most: the large ones or, in a diff, the large changes. */
function openDefaults() {
  for (const row of rows) row.isOpen = isDiff ? row.change > root.change / 20 : row.width > root.width / 5;
}

function runSearch() {
  const { outermost, count } = search(searchBox.value);
  const bytes = outermost.reduce((sum, row) => sum + row.bytes, 0);
  const found = `${grouped(count)} ${count === 1 ? "path" : "paths"}, ${size(bytes)} (${share(bytes, root.bytes)})`;
  byId("found").textContent = state.query ? found : "";
  openDefaults();
  if (state.query) for (const row of rows) row.isOpen = row.children.some((child) => child.holdsMatch);
  zoom(root, outermost.reduce((best, row) => (best === root || row.width > best.width ? row : best), root));
}

/** @param {string} kind @param {string} heading @param {string[]} lines */
function remark(kind, heading, lines) {
  if (!lines.length) return;
  const [box, list] = [element("details", "", kind), element("ul")];
  for (const line of lines) list.append(element("li", line));
  box.append(element("summary", heading), list);
  box.toggleAttribute("open", heading !== "Notes");
  byId("remarks").append(box);
}

function writeTitle() {
  const { messages = 0, inputBytes = root.rawBytes } = about;
  const stored = inputBytes === root.rawBytes ? "" : `, stored in ${size(inputBytes)}`;
  const totals = isDiff
    ? `${size(root.oldBytes)} → ${size(root.bytes)} (${growth(root).join(", ")})`
    : `${size(root.bytes)} in ${grouped(messages)} ${messages === 1 ? "message" : "messages"}${stored}`;
  document.title = byId("title").textContent = `${root.label}${state.isCompressed ? ` with ${about.cost}` : ""}: ${totals}`;
}

function writeHeading() {
  const { damageCount = 0 } = about;
  writeTitle();
  const legend = isDiff ? `${about.units ? ` · sizes are for each of ${about.units.map(grouped).join(" → ")} units` : ""} · red grew, green shrank` : "";
  const caveat = about.cost && !isDiff ? " · a compressed share is not a saving; protoprofile trim measures one" : "";
  byId("summary").textContent = `${about.root ?? (about.isMixed ? "Files of several types" : "Fields go by number; message? is a guess")} · ${grouped(rows.length - 1)} paths${legend}${caveat}`;
  remark("notes", "Files that changed",
    (about.files ?? []).map(([name, oldBytes, bytes]) => `${name}: ${size(oldBytes)} → ${size(bytes)} (${growth({ bytes, oldBytes }).join(", ")})`));
  remark("damage", `Damaged in ${grouped(damageCount)} ${damageCount === 1 ? "place" : "places"}`,
    (about.damage ?? []).map(([input, offset, path, reason]) => `${input}, offset ${offset}, ${path || "top level"}: ${reason}`));
  remark("warnings", "Warnings", about.warnings);
  remark("notes", "Notes", (about.notes ?? []).filter((note) => !note.startsWith("read as ")));
  remark("notes", "Largest occurrences",
    (about.largest ?? []).map(([input, offset, path, label, bytes]) => `${size(bytes)}: ${path} ${label === null ? "" : JSON.stringify(label)} (${input}, offset ${offset})`));
  byId("headings").append(...HEADINGS.map((heading) => element("th", heading)));
}

canvas.addEventListener("mousemove", (event) => describe(rowUnder(event) ?? state.selected));
canvas.onmouseleave = () => describe(state.selected);
canvas.addEventListener("click", (event) => {
  const row = rowUnder(event);
  if (row) zoom(row === state.zoomed ? (row.parent ?? row) : row, row);
  byId("table").focus({ preventScroll: true });
});
scroller.onscroll = drawTable;
byId("rows").onclick = ({ target }) => {
  const row = listed[Number(/** @type {Element} */ (target).closest("tr[id]")?.id.slice("row-".length))];
  if (!row) return;
  row.isOpen = !row.isOpen;
  select(row);
};
byId("table").tabIndex = 0;
byId("table").onkeydown = (event) => {
  const next = navigate(event.key);
  if (next) select(next);
  else if (event.key === "Enter") zoom(state.selected);
  else if (event.key === "Escape" || event.key === "Backspace") zoom(state.zoomed.parent ?? root, state.selected);
  else return;
  event.preventDefault();
};
measureBox.hidden = !about.cost;
measureBox.append(element("option", `Compressed: ${about.cost}`), element("option", "Raw"));
measureBox.onchange = () => {
  measure(measureBox.selectedIndex === 0);
  writeTitle();
  if (state.query) runSearch();
  else select(state.selected);
};
searchBox.oninput = runSearch;
searchBox.addEventListener("keydown", ({ key }) => {
  if (key === "Enter" || key === "ArrowDown") byId("table").focus({ preventScroll: true });
});
document.onkeydown = (event) => {
  if (event.key !== "/" || event.target === searchBox) return;
  event.preventDefault();
  searchBox.select();
};
byId("theme").onclick = () => {
  document.documentElement.style.colorScheme = isDarkTheme() ? "light" : "dark";
  drawChart();
};
matchMedia("(prefers-color-scheme: dark)").onchange = drawChart;
new ResizeObserver(() => {
  drawChart();
  drawTable();
}).observe(document.body);

measure(Boolean(about.cost));
writeHeading();
canvas.height = 4 * BAR_HEIGHT * devicePixelRatio;
openDefaults();
zoom(root);
