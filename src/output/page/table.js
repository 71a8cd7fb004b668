// The tree table, with virtual scrolling. A row is data, and a line is the `<tr>` that shows it.
// Only the rows in sight have lines.

const scroller = byId("scroller");
const ROW_HEIGHT = 26;
/** A window of the timeline lists this many of its values, until it is zoomed to. */
const VALUES_IN_WINDOW = 3;
/** The least width of a column of figures. It holds the total, so that scrolling seldom widens a column. */
const COLUMN_WIDTH = Math.max(100, 26 + CHARACTER_WIDTH * grouped(Math.max(root.rawBytes, root.oldRawBytes)).length);

/** The rows that can be scrolled to, in order. @type {Row[]} */
let listed = [];
/** The lines in the document, by index. One stays as long as its row does, so that selected text stays. @type {Map<number, HTMLElement>} */
const lines = new Map();
/** The search, the filter, the measure and the width that those lines were made for. */
let settingsOfLines = "";
/** The number of characters that are sure to fit the column of names. */
let nameRoom = 0;
/** For each window, the row that stands for the values that it does not list. @type {Map<Row, Row>} */
const restRows = new Map();
const gapAbove = addGap();
const gapBelow = addGap();

/** An empty line, which takes the height of the rows that are out of sight. */
function addGap() {
  const gap = element("tr");
  gap.ariaHidden = "true";
  return byId("rows").appendChild(gap);
}

function figureHeadings() {
  // The change comes first, so that a narrow screen has it in view.
  if (isDiff) return ["Change", "Percent", "Old bytes", "New bytes", "Old count", "New count"];
  const headings = ["Size", "Share", "Bytes"];
  if (about.cost) headings.push("Ratio");
  if (state.isTimeline) return headings;
  const payloads = about.cost ? ["Raw min", "Raw median", "Raw max"] : ["Min", "Median", "Max"];
  return [...headings, "Count", ...payloads];
}

function writeHeadings() {
  const first = withMeasure(state.isTimeline ? String(about.timelineHeading) : "Field");
  byId("headings").replaceChildren(...[first, ...figureHeadings()].map((heading) => element("th", heading)));
  byId("table").style.setProperty("--column", `${COLUMN_WIDTH}px`);
}

/** The row that sums the `rest` of a window's values. It stays one object, so that it can be selected. @param {Row} timeWindow @param {Row[]} rest */
function restRow(timeWindow, rest) {
  const row = restRows.get(timeWindow) ?? { ...rest[0], isMatch: false };
  restRows.set(timeWindow, row);
  row.label = `(${grouped(rest.length)} more)`;
  row.rawBytes = sum(rest, (value) => value.rawBytes);
  row.compressedBytes = sum(rest, (value) => value.compressedBytes);
  return Object.assign(row, together(rest));
}

/** The children that the table lists under `row`. A window has only its first few values, and a row for the rest. @param {Row} row */
function listedChildren(row) {
  if (!row.isOpen) return [];
  if (!state.isTimeline || state.isSearching || row === state.zoomed) return row.children;
  const shown = row.children.filter((value, rank) => rank < VALUES_IN_WINDOW || value === state.selected);
  const rest = row.children.filter((value) => !shown.includes(value));
  return rest.length ? [...shown, restRow(row, rest)] : shown;
}

/** Fills `listed`. If that or the settings have changed, it removes all lines, and `drawTable` makes them again. */
function listRows() {
  const before = listed;
  // The indent takes up to a fifth of the window. This is measured before lines are removed, since
  // a layout of the emptied table would reset the scroll position.
  nameRoom = ((byId("headings").firstElementChild?.clientWidth ?? 0) - innerWidth / 5) / CHARACTER_WIDTH;
  listed = [];
  const pending = [state.zoomed];
  for (let row = pending.pop(); row; row = pending.pop()) {
    listed.push(row);
    for (const child of listedChildren(row).filter(survivesSearch).reverse()) pending.push(child);
  }
  const settings = JSON.stringify([searchBox.value, filterBox.value, state.isCompressed, nameRoom]);
  if (settings !== settingsOfLines || listed.length !== before.length || listed.some((row, index) => row !== before[index])) removeLinesOutside(0, 0);
  settingsOfLines = settings;
}

/** @param {string} text @param {string} tooltip @param {string} [className] */
function cellWithTooltip(text, tooltip, className) {
  const cell = element("td", text, className);
  cell.title = tooltip;
  return cell;
}

/** The figures of a diff's row. @param {Row} row */
function changeCells(row) {
  const delta = deltaOf(row);
  let direction = "";
  if (delta > 0) direction = "grew";
  if (delta < 0) direction = "shrank";
  const counts = row === root ? ["", ""] : [grouped(row.oldCount), grouped(row.count)];
  return [
    cellWithTooltip(signedInFull(delta), changeOf(row), direction),
    element("td", growthOf(row), direction),
    cellWithTooltip(inFull(row.oldBytes), size(row.oldBytes)),
    cellWithTooltip(inFull(row.bytes), size(row.bytes)),
    ...counts.map((text) => element("td", text)),
  ];
}

/** The figures of a report's row. @param {Row} row */
function sizeCells(row) {
  const part = element("td", share(row.bytes, root.bytes), "share");
  part.style.setProperty("--share", `${(100 * row.bytes) / (root.bytes || 1)}%`);
  const cells = [element("td", size(row.bytes)), part, element("td", grouped(row.bytes))];
  if (about.cost) {
    const ratio = row.compressedBytes ? `${significant(row.rawBytes / row.compressedBytes)}×` : "";
    cells.push(cellWithTooltip(ratio, `${grouped(row.rawBytes)} bytes raw, ${grouped(row.compressedBytes)} compressed`));
  }
  if (state.isTimeline) return cells;
  return [...cells, ...[row.count, ...row.payloads].map((figure) => element("td", grouped(figure)))];
}

/** @param {Row} row @param {number} index */
function tableRow(row, index) {
  const name = element("td");
  name.style.setProperty("--level", String(row.level - state.zoomed.level));
  name.title = pathOf(row);
  const label = labelWithin(row, nameRoom);
  name.append(element("span", "", "toggle"), element(row.isMatch ? "mark" : "span", label, row.label === "(damaged)" ? "damage" : ""));
  if (row !== root && !isValue(row)) name.append(element("span", shortName(row.type), "type"));
  const line = element("tr");
  line.append(name, ...(isDiff ? changeCells(row) : sizeCells(row)));
  line.id = `row-${index}`;
  line.role = "row";
  // ARIA counts from 1, and the headings are its first row.
  line.ariaRowIndex = String(index + 2);
  line.ariaLevel = String(row.level - state.zoomed.level + 1);
  return line;
}

/** @param {number} first @param {number} end */
function removeLinesOutside(first, end) {
  for (const [index, line] of lines) {
    if (index >= first && index < end) continue;
    line.remove();
    lines.delete(index);
  }
}

/** Makes the lines that are in sight, and ten more on either side. */
function drawTable() {
  const first = Math.max(0, Math.min(Math.floor(scroller.scrollTop / ROW_HEIGHT), listed.length) - 10);
  const end = Math.min(listed.length, first + Math.ceil(scroller.clientHeight / ROW_HEIGHT) + 20);
  gapAbove.style.height = `${first * ROW_HEIGHT}px`;
  gapBelow.style.height = `${(listed.length - end) * ROW_HEIGHT}px`;
  removeLinesOutside(first, end);
  for (let index = first; index < end; index++) {
    const row = listed[index];
    const line = lines.get(index) ?? tableRow(row, index);
    if (!line.isConnected) (lines.get(index - 1) ?? gapAbove).after(line);
    line.ariaSelected = String(row === state.selected);
    line.ariaExpanded = row.children.length ? String(row.isOpen) : null;
    lines.set(index, line);
  }
  byId("table").ariaRowCount = String(listed.length + 1);
  byId("table").setAttribute("aria-activedescendant", `row-${listed.indexOf(state.selected)}`);
}

/** Scrolls the table just enough to bring the selected row into sight. */
function scrollToSelection() {
  const top = listed.indexOf(state.selected) * ROW_HEIGHT;
  // The headings take one row, and the scroller's borders two pixels.
  scroller.scrollTop = Math.max(Math.min(scroller.scrollTop, top), top + 2 * ROW_HEIGHT + 2 - scroller.clientHeight);
}

/** Scrolls the whole page, if remarks and the chart have pushed the selected row out of sight. */
function followSelection() {
  drawTable();
  const line = lines.get(listed.indexOf(state.selected));
  if (!line) return;
  const { top, bottom } = line.getBoundingClientRect();
  scrollBy(0, Math.min(top, Math.max(bottom + ROW_HEIGHT - innerHeight, 0)));
}

/**
 * The row that a key moves to, or null. Left and Right also close and open the selected row.
 * @param {string} key
 */
function navigate(key) {
  const row = state.selected;
  const page = Math.floor(scroller.clientHeight / ROW_HEIGHT) - 2;
  /** @type {Record<string, number | undefined>} */
  const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity };
  let move = moves[key];
  if (key === "ArrowRight") {
    move = row.isOpen && row.children.length > 0 ? 1 : 0;
    row.isOpen = true;
  } else if (key === "ArrowLeft") {
    if (!(row.isOpen && row.children.length) && row !== state.zoomed) return row.parent;
    move = 0;
    row.isOpen = false;
  }
  return move === undefined ? null : listed[Math.max(0, Math.min(listed.indexOf(row) + move, listed.length - 1))];
}
