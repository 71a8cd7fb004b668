// What stands above the chart: the totals, the inputs, and the remarks.

const LISTED_CHANGES = 5;

function writeTitle() {
  const { messages = 0, inputBytes = root.rawBytes } = about;
  const stored = inputBytes === root.rawBytes ? "" : `, stored in ${size(inputBytes)}`;
  const pace = about.pace ? `, ${about.pace}` : "";
  const archives = about.archiveBytes.slice(isDiff ? 0 : 1).map((bytes) => (bytes === null ? "none" : size(bytes)));
  const archived = about.archiveBytes.some((bytes) => bytes !== null) ? `; archives as stored: ${archives.join(" → ")}` : "";
  const totals = (isDiff ? oldToNew(root) : `${size(root.bytes)} in ${counted(messages, "message")}${pace}${stored}`) + archived;
  document.title = byId("title").textContent = `${root.label}${state.isCompressed ? ` with ${about.cost}` : ""}: ${totals}`;
}

function writeSummary() {
  const { inputs = [], inputCount = 0, sides, units } = about;
  const names = inputCount > 3 ? counted(inputCount, "file") : inputs.map(([name]) => name).join(", ");
  const parts = [
    sides ? `old: ${sides[0]} → new: ${sides[1]}` : names,
    about.flags,
    about.root ?? (about.isMixed ? "files of several types" : "fields go by number; message? is a guess"),
    counted(rows.length - 1, "path"),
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
  const [box, list] = [element("details", "", kind), element("ul")];
  for (const line of lines) list.appendChild(element("li")).append(line);
  box.append(element("summary", heading), list);
  box.toggleAttribute("open", isOpen);
  byId("remarks").append(box);
}

/** The largest changes that no single child explains. */
function largestChanges() {
  /** @param {Row} row */
  const delta = (row) => row.bytes - row.oldBytes;
  const parts = rows.filter((row) => row.bytes !== root.bytes || row.oldBytes !== root.oldBytes);
  const own = parts.filter((row) => delta(row) && !row.children.some((child) => delta(child) / delta(row) > 0.8));
  return own.sort((a, b) => Math.abs(delta(b)) - Math.abs(delta(a))).slice(0, LISTED_CHANGES);
}

/** Zooms to the row of an occurrence or, where a split gives it several, lists them. @param {string} path @param {string | null} label */
function showOccurrence(path, label) {
  const fields = path.replace(/\[(\d+|"(\\.|[^"\\])*")\]/g, "").replace(/^\./, "");
  const found = rowsAt(fields, false);
  const named = found.filter((row) => lineage(row).some((step) => isValue(step) && nameOf(step) === label));
  const only = [found, named].find((some) => some.length === 1);
  if (only) return goTo(only[0]);
  searchBox.value = fields;
  runSearch();
}

/** A file's line leads to its row, if it has one. @param {string} name @param {string} text */
function fileLine(name, text) {
  const row = rowsOfFiles.get(name);
  return row ? link(`${name}: ${text}`, () => goTo(row)) : `${name}: ${text}`;
}
const rowsOfFiles = new Map(root.children.filter(isValue).map((row) => [nameOf(row), row]));

function writeRemarks() {
  const { damage = [], damageCount = 0, inputs = [], inputCount = 0 } = about;
  /** @param {number} listed @param {number} all */
  const inPart = (listed, all) => (listed < all ? `; ${grouped(listed)} are listed` : "");
  byId("remarks").replaceChildren();
  remark("warnings", "Rows are missing", about.isPartial ? ["The page holds only the rows that -n or --focus chose, so a search finds no others."] : []);
  remark("damage", `Damaged in ${counted(damageCount, "place")}${inPart(damage.length, damageCount)}`,
    damage.map(([input, offset, path, reason]) => `${input}, offset ${offset}, ${path || "top level"}: ${reason}`));
  remark("warnings", "Warnings", about.warnings);
  const changedFiles = (about.files ?? []).map(([name, oldBytes, bytes]) =>
    fileLine(name, oldToNew({ bytes: bytes ?? 0, oldBytes: oldBytes ?? 0, figures: [Number(bytes !== null), 0, Number(oldBytes !== null)] })));
  remark("notes", about.cost || about.units ? "Files that changed, in raw bytes of the whole file" : "Files that changed", changedFiles);
  remark("notes", "Largest changes", largestChanges().map((row) => link(`${growth(row)[0]}: ${pathOf(row)}`, () => goTo(row))));
  remark("notes", `${counted(inputCount, "file")}, largest first${inPart(inputs.length, inputCount)}`,
    (inputCount > 1 ? inputs : []).map(([name, bytes, type]) => fileLine(name, size(bytes) + (about.isMixed && type ? `, ${type}` : ""))), false);
  remark("notes", "Notes", (about.notes ?? []).filter((note) => !note.startsWith("read as ")), false);
  remark("notes", "Largest occurrences", (about.largest ?? []).map(([input, offset, path, label, bytes]) =>
    link(`${size(bytes)}: ${path} ${label === null ? "" : JSON.stringify(label)} (${input}, offset ${offset})`, () => showOccurrence(path, label))));
}
