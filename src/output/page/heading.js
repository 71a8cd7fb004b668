// What stands above the chart: the totals, the inputs, and the remarks.

const LISTED_CHANGES = 5;
const EXPLAINING_CHILDREN = 3;

function writeTitle() {
  const { messages = 0, inputBytes = root.rawBytes } = about;
  const stored = inputBytes === root.rawBytes ? "" : `, stored in ${size(inputBytes)}`;
  const pace = about.pace ? `, ${about.pace}` : "";
  const archives = about.archiveBytes.slice(isDiff ? 0 : 1).map((bytes) => (bytes === null ? "none" : size(bytes)));
  const archived = about.archiveBytes.some((bytes) => bytes !== null) ? `; archives as stored: ${archives.join(" → ")}` : "";
  const totals = (isDiff ? oldToNew(root) : `${size(root.bytes)} in ${counted(messages, "message")}${pace}${stored}`) + archived;
  let subject = root.label;
  if (about.cost) subject += state.isCompressed ? ` with ${about.cost}` : ", raw";
  document.title = byId("title").textContent = `${subject}: ${totals}`;
}

function writeSummary() {
  const { inputs = [], inputCount = 0, sides, units } = about;
  const names = inputCount > 3 ? counted(inputCount, "file") : inputs.map(([name]) => name).join(", ");
  const parts = [
    sides ? `old: ${sides[0]} → new: ${sides[1]}` : names,
    about.flags,
    about.root ?? (about.isMixed ? "files of several types" : "fields go by number; message? is a guess"),
    counted(fieldRows.length - 1, "path"),
    units && `sizes are for each of ${units.map(grouped).join(" → ")} ${about.isPerSecond ? "seconds" : "units"}`,
    isDiff ? "red grew, green shrank" : about.cost && "a compressed share is not a saving; protoprofile trim measures one",
  ];
  byId("summary").textContent = parts.filter(Boolean).join(" · ");
}

/** @param {string} text @param {() => void} follow */
function link(text, follow) {
  return Object.assign(element("button", text, "link"), { onclick: follow });
}

/** @param {string} kind @param {string} heading @param {(string | HTMLElement)[]} lines */
function remark(kind, heading, lines, isOpen = true) {
  if (!lines.length) return;
  const box = element("details", "", kind);
  const list = element("ul");
  for (const line of lines) list.appendChild(element("li")).append(line);
  box.append(element("summary", heading), list);
  box.toggleAttribute("open", isOpen);
  byId("remarks").append(box);
}

/** The largest changes, none of which lies in another. A row gives way to a few children that explain it. */
function largestChanges() {
  /** @param {Row} row */
  const delta = (row) => row.bytes - row.oldBytes;
  /** Children come largest change first. @param {Row} row */
  const isExplained = (row) => row.children.slice(0, EXPLAINING_CHILDREN).reduce((part, child) => part + Math.max(delta(child) / delta(row), 0), 0) > 0.8;
  const parts = rows.filter((row) => row.bytes !== root.bytes || row.oldBytes !== root.oldBytes);
  const own = parts.filter((row) => delta(row) && !isExplained(row));
  /** @type {Row[]} */
  const chosen = [];
  for (const row of own.sort((a, b) => Math.abs(delta(b)) - Math.abs(delta(a)))) {
    if (chosen.length === LISTED_CHANGES) break;
    if (!chosen.some((other) => lineage(row).includes(other) || lineage(other).includes(row))) chosen.push(row);
  }
  return chosen;
}

/**
 * Zooms to the row of an occurrence. If that is not known, or not on the page, it searches for its field.
 * @param {string} path @param {string | null} rowPath
 */
function showOccurrence(path, rowPath) {
  const fields = path.replace(/\[(\d+|"(\\.|[^"\\])*")\]/g, "").replace(/^\./, "");
  const [row] = rowsAt(rowPath ?? fields);
  if (row) return goTo(row);
  searchBox.value = fields;
  runSearch();
}

/** A file's line leads to its row, if it has one. @param {string} name @param {string} text */
function fileLine(name, text) {
  const row = rowsOfFiles.get(name);
  return row && !state.isTimeline ? link(`${name}: ${text}`, () => goTo(row)) : `${name}: ${text}`;
}
const rowsOfFiles = new Map(root.children.filter(isValue).map((row) => [nameOf(row), row]));

function writeRemarks() {
  const { damage = [], damageCount = 0, inputs = [], inputCount = 0 } = about;
  /** @param {number} listed @param {number} all */
  const inPart = (listed, all) => (listed < all ? `; ${grouped(listed)} are listed` : "");
  byId("remarks").replaceChildren();
  remark("warnings", "Rows are missing", about.isPartial ? ["The page holds only the rows that -n or --focus chose, so a search finds no others."] : []);
  remark("damage", `Damaged in ${counted(damageCount, "place")}${inPart(damage.length, damageCount)}`,
    damage.map(([input, offset, path, reason]) => `${input}: offset ${offset}, ${path ? `in ${path}` : "at the top level"}: ${reason}`));
  remark("warnings", "Warnings", about.warnings);
  const changedFiles = (about.files ?? []).map(([name, oldBytes, bytes]) =>
    fileLine(name, oldToNew({ bytes: bytes ?? 0, oldBytes: oldBytes ?? 0, figures: [Number(bytes !== null), 0, Number(oldBytes !== null)] })));
  remark("notes", about.cost || about.units ? "Files that changed, in raw bytes of the whole file" : "Files that changed", changedFiles);
  remark("notes", about.cost ? `Largest changes, in${measureName()} bytes` : "Largest changes", largestChanges().map((row) => link(`${growth(row)[0]}: ${pathOf(row)}`, () => goTo(row))));
  remark("notes", `${counted(inputCount, "file")}, largest first${about.cost ? " in raw bytes" : ""}${inPart(inputs.length, inputCount)}`,
    (inputCount > 1 ? inputs : []).map(([name, bytes, type]) => fileLine(name, size(bytes) + (about.isMixed && type ? `, ${type}` : ""))), false);
  remark("notes", "Notes", (about.notes ?? []).filter((note) => !note.startsWith("read as ")), false);
  remark("notes", about.cost ? "Largest occurrences, in raw bytes" : "Largest occurrences", (about.largest ?? []).map(([input, place, path, label, bytes, rowPath]) =>
    link(`${size(bytes)}: ${path} ${label === null ? "" : JSON.stringify(label)} (${input}, ${place})`, () => showOccurrence(path, rowPath))));
}
