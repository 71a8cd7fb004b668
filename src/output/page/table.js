// The tree table. Only the rows in sight are in the document.

const scroller = byId("scroller");
const ROW_HEIGHT = 26;
const HEADINGS = isDiff
  ? ["Field", "Old", "New", "Change", "Percent", "Old count", "New count"]
  : ["Field", "Size", "Share", "Bytes", ...(about.cost ? ["Ratio"] : []), "Count", "Min", "Median", "Max"];

/** The rows that can be scrolled to, in order. @type {Row[]} */
let listed = [];

function listRows() {
  listed = [];
  /** Each with whether it lies in a match, where a search hides nothing. @type {[Row, boolean][]} */
  const pending = [[state.zoomed, !state.query || lineage(state.zoomed).some((row) => row.isMatch)]];
  for (let next; (next = pending.pop()); ) {
    const [row, isCovered] = next;
    listed.push(row);
    for (const child of row.isOpen ? row.children.toReversed() : []) {
      if (isCovered || child.holdsMatch) pending.push([child, isCovered || child.isMatch]);
    }
  }
}

/** @param {Row} row */
function figureCells(row) {
  if (isDiff) {
    const direction = ["shrank", "", "grew"][Math.sign(row.bytes - row.oldBytes) + 1];
    const counts = row === root ? ["", ""] : [row.figures[2], row.figures[0]].map(grouped);
    return [
      ...[row.oldBytes, row.bytes].map((bytes) => Object.assign(element("td", size(bytes)), { title: `${grouped(bytes)} bytes` })),
      ...growth(row).map((text) => element("td", text, direction)),
      ...counts.map((text) => element("td", text)),
    ];
  }
  const part = element("td", share(row.bytes, root.bytes), "share");
  part.style.setProperty("--share", `${(100 * row.bytes) / (root.bytes || 1)}%`);
  const ratio = element("td", row.compressedBytes ? `${significant(row.rawBytes / row.compressedBytes)}×` : "");
  ratio.title = `${grouped(row.rawBytes)} bytes raw, ${grouped(row.compressedBytes)} compressed`;
  const [bytes, ...figures] = [row.bytes, ...row.figures].map((figure) => element("td", grouped(figure)));
  return [element("td", size(row.bytes)), part, bytes, ...(about.cost ? [ratio] : []), ...figures];
}

/** @param {Row} row @param {number} index */
function tableRow(row, index) {
  const name = element("td");
  name.style.paddingLeft = `${8 + 16 * Math.min(row.level - state.zoomed.level, 24)}px`;
  name.title = pathOf(row);
  name.append(element(row.isMatch ? "mark" : "span", row.label, row.label === "(damaged)" ? "damage" : ""));
  if (row !== root && row.label[0] !== "[") name.append(element("span", shortName(row.type), "type"));
  const line = element("tr");
  line.append(name, ...figureCells(row));
  return Object.assign(line, {
    id: `row-${index}`, role: "row", ariaRowIndex: index + 2, ariaLevel: row.level - state.zoomed.level + 1,
    ariaSelected: row === state.selected, ariaExpanded: row.children.length ? row.isOpen : null,
  });
}

function drawTable() {
  const first = Math.max(0, Math.min(Math.floor(scroller.scrollTop / ROW_HEIGHT), listed.length) - 10);
  const end = Math.min(listed.length, first + Math.ceil(scroller.clientHeight / ROW_HEIGHT) + 20);
  /** @param {number} count */
  const gap = (count) => Object.assign(element("tr"), { style: `height: ${count * ROW_HEIGHT}px`, ariaHidden: true });
  const shown = listed.slice(first, end).map((row, offset) => tableRow(row, first + offset));
  byId("rows").replaceChildren(gap(first), ...shown, gap(listed.length - end));
  byId("table").ariaRowCount = String(listed.length + 1);
  byId("table").setAttribute("aria-activedescendant", `row-${listed.indexOf(state.selected)}`);
}

function scrollToSelection() {
  const top = listed.indexOf(state.selected) * ROW_HEIGHT;
  // The headings take one row.
  scroller.scrollTop = Math.max(Math.min(scroller.scrollTop, top), top + 2 * ROW_HEIGHT + 2 - scroller.clientHeight);
}

/** The row that a key moves to, after opening or closing the selected one. @param {string} key */
function navigate(key) {
  const row = state.selected;
  const page = Math.floor(scroller.clientHeight / ROW_HEIGHT) - 2;
  /** @type {Record<string, number | undefined>} */
  const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity };
  let move = moves[key];
  if (key === "ArrowRight") {
    move = Number(row.isOpen && row.children.length > 0);
    row.isOpen = true;
  } else if (key === "ArrowLeft") {
    if (!(row.isOpen && row.children.length) && row !== state.zoomed) return row.parent;
    [move, row.isOpen] = [0, false];
  }
  return move === undefined ? null : listed[Math.max(0, Math.min(listed.indexOf(row) + move, listed.length - 1))];
}
