// What stands above the chart: the totals, the inputs, and the remarks.

const LISTED_CHANGES = 5;
const UNKNOWN_NOTE = "? marks a path that the other side may hold in (other), since its split was full";

const rowsOfFiles = new Map(root.children.filter(isValue).map((row) => [nameOf(row), row]));

function totals() {
  if (isDiff) return oldToNew(root) + FOR_EACH_UNIT;
  const { messages = 0, inputBytes = 0 } = about;
  let text = `${size(root.bytes)} in ${counted(messages, "message")}`;
  if (about.pace) text += `, ${about.pace}`;
  if (inputBytes !== root.rawBytes) text += `, stored in ${size(inputBytes)}`;
  return text;
}

function archiveTotals() {
  const archives = about.archiveBytes;
  if (archives.old === null && archives.new === null) return "";
  const sides = isDiff ? [archives.old, archives.new] : [archives.new];
  return `; archives as stored: ${sides.map((bytes) => (bytes === null ? "none" : size(bytes))).join(" → ")}`;
}

function writeTitle() {
  let subject = root.label;
  if (about.cost) subject += state.isCompressed ? ` with ${about.cost}` : ", raw";
  const title = `${subject}: ${totals()}${archiveTotals()}`;
  document.title = title;
  byId("title").textContent = title;
}

function inputNames() {
  const { inputs = [], inputCount = 0, sides } = about;
  if (sides) return `old: ${sides.old} → new: ${sides.new}`;
  if (inputCount > 3) return counted(inputCount, "file");
  return inputs.map((input) => input.name).join(", ");
}

function writeSummary() {
  const { units } = about;
  const type = about.root ?? (about.isMixed ? "files of several types" : "fields go by number; message? is a guess");
  const parts = [inputNames(), about.flags, type, counted(fieldRows.length - 1, "path")];
  if (units) parts.push(`for each ${units.name}, of ${grouped(units.old)} → ${grouped(units.new)}`);
  if (isDiff) parts.push("red grew, green shrank");
  if (fieldRows.some((row) => row.mayBeInOther)) parts.push(UNKNOWN_NOTE);
  if (about.cost && !isDiff) parts.push("a compressed share is not a saving; protoprofile trim measures one");
  byId("summary").textContent = parts.filter(Boolean).join(" · ");
}

/** @param {string} text @param {() => void} follow */
function link(text, follow) {
  const button = element("button", text, "link");
  button.onclick = (event) => {
    if (!isSecondClick(event)) follow();
  };
  return button;
}

/**
 * Adds a list above the chart, unless it has no lines.
 * @param {"damage" | "warnings" | "notes"} kind @param {string} heading @param {(string | HTMLElement)[]} lines
 */
function addRemark(kind, heading, lines, { isOpen = true } = {}) {
  if (!lines.length) return;
  const box = element("details", "", kind);
  const list = element("ul");
  for (const line of lines) list.appendChild(element("li")).append(line);
  box.append(element("summary", heading), list);
  box.toggleAttribute("open", isOpen);
  byId("remarks").append(box);
}

/** A part that is at least this share of a whole is treated as all of it. */
const NEARLY_ALL = 0.8;
/** A row with more than this share of all movement would only repeat the title. */
const BROAD_SHARE = 1 / 3;

/**
 * Whether the rows beneath `row` say better than it does what changed. A row's movement is what grew and shrank in it, added up
 * without signs.
 * @param {Row} row
 */
function isExplainedByChildren(row) {
  const change = Math.abs(deltaOf(row));
  const isMostlyOwn = sum(row.children, (child) => child.movement) < change / 2;
  if (isMostlyOwn) return false;
  const isNearlyAllInOneChild = row.children.some((child) => child.largestChange >= NEARLY_ALL * change);
  // A new or a removed row reads best as one change, unless it is nearly all that moved.
  const isOnOneSide = presenceMark(row) !== null;
  const isBroad = row.movement > root.movement * (isOnOneSide ? NEARLY_ALL : BROAD_SHARE);
  return isNearlyAllInOneChild || isBroad;
}

/** The deepest rows that hold the largest changes, up or down. None lies in another. Outside a diff there are none. */
function largestChanges() {
  const deepest = [];
  const pending = [...root.children];
  for (const row of pending) {
    if (row.movement === 0) continue;
    if (isExplainedByChildren(row)) {
      for (const child of row.children) pending.push(child);
    } else {
      deepest.push(row);
    }
  }
  deepest.sort((a, b) => Math.abs(deltaOf(b)) - Math.abs(deltaOf(a)));
  return deepest.slice(0, LISTED_CHANGES);
}

/** @param {Row} row */
function changeLine(row) {
  const doubt = row.mayBeInOther ? " (?)" : "";
  return link(`${changeOf(row)}${doubt}: ${pathOf(row)}`, () => goTo(row));
}

/**
 * The path of the row that an occurrence counts in, or else its own path without indexes and keys.
 * @param {Occurrence} occurrence
 */
function rowPathOf({ path, rowPath }) {
  const indexOrKey = /\[(\d+|"(\\.|[^"\\])*")\]/g;
  return rowPath ?? path.replace(indexOrKey, "").replace(/^\./, "");
}

/** Zooms to the row at `path`, or searches for the path if the page has no such row. @param {string} path */
function showPath(path) {
  const [row] = rowsAt(path);
  if (row) return goTo(row);
  searchBox.value = path;
  runSearch();
}

/** @param {Occurrence} occurrence */
function occurrenceText({ input, place, path, label, bytes }) {
  let text = `${counted(bytes, "byte")}: ${path}`;
  if (label !== null && !path.includes(JSON.stringify(label))) text += ` ${JSON.stringify(label)}`;
  const places = about.inputCount === 1 ? [place] : [input, place];
  const where = places.filter(Boolean).join(", ");
  return where ? `${text} (${where})` : text;
}

/** Each line is a link to its row, unless all lines have the same row. */
function occurrenceLines() {
  const { largest = [] } = about;
  if (new Set(largest.map(rowPathOf)).size === 1) return largest.map(occurrenceText);
  return largest.map((occurrence) => link(occurrenceText(occurrence), () => showPath(rowPathOf(occurrence))));
}

/** A file's line leads to its row, if it has one. @param {string} name @param {string} figures */
function fileLine(name, figures) {
  const text = `${name}: ${figures}`;
  const row = rowsOfFiles.get(name);
  return row && !state.isTimeline ? link(text, () => goTo(row)) : text;
}

function changedFileLines() {
  return (about.files ?? []).map((file) => {
    const counts = { count: Number(file.new !== null), oldCount: Number(file.old !== null) };
    return fileLine(file.name, oldToNew({ bytes: file.new ?? 0, oldBytes: file.old ?? 0, ...counts }));
  });
}

function inputLines() {
  const { inputs = [] } = about;
  if (inputs.length === 1) return [];
  return inputs.map(({ name, bytes, type }) => fileLine(name, about.isMixed && type ? `${size(bytes)}, ${type}` : size(bytes)));
}

/** What a heading adds if its list is cut. @param {number} listed @param {number} all */
function noteIfCut(listed, all) {
  return listed < all ? `; ${grouped(listed)} are listed` : "";
}

function writeRemarks() {
  const { damage = [], damageCount = 0, inputs = [], inputCount = 0, notes = [] } = about;
  const inRawBytes = about.cost ? ", in raw bytes" : "";
  const ofWholeFiles = about.cost || about.units ? ", in raw bytes of the whole file" : "";
  byId("remarks").replaceChildren();
  if (about.isPartial) {
    addRemark("warnings", "Rows are missing", ["The page holds only the rows that -n or --focus chose, so a search finds no others."]);
  }
  addRemark("damage", `Damaged in ${counted(damageCount, "place")}${noteIfCut(damage.length, damageCount)}`, damage);
  addRemark("warnings", "Warnings", about.warnings);
  addRemark("notes", `Files that changed${ofWholeFiles}`, changedFileLines());
  addRemark("notes", withMeasure("Largest changes"), largestChanges().map(changeLine));
  addRemark("notes", `Largest occurrences${inRawBytes}`, occurrenceLines());
  const files = `${counted(inputCount, "file")}, largest first${inRawBytes}${noteIfCut(inputs.length, inputCount)}`;
  addRemark("notes", files, inputLines(), { isOpen: false });
  addRemark("notes", "Notes", notes, { isOpen: false });
}
