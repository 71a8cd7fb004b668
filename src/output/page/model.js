// The tree that the page shows, read from the data that `html.rs` writes. All the scripts here are joined into one, and share their names.

/** @template T @typedef {{old: T, new: T}} Sides */

/**
 * @typedef {object} About
 * @property {"report" | "diff"} kind
 * @property {{name: string, bytes: number, type: string | null}[]} [inputs] the largest files
 * @property {number} [inputCount]
 * @property {Sides<string>} [sides] in a diff, their names
 * @property {string} flags the options that have shaped the rows
 * @property {boolean} isPartial whether rows were left out
 * @property {string | null} root
 * @property {string | null} cost how compressed sizes were measured, if they were
 * @property {boolean} isMixed whether the files have several types
 * @property {(Sides<number | null> & {name: string})[]} [files] in a diff, the bytes of each file that changed
 * @property {Sides<number | null>} archiveBytes the size of the archives as stored; a report has only the new side
 * @property {(Sides<number> & {name: string}) | null} [units] in a diff, what each side is divided by
 * @property {string | null} [pace] the duration and the rate of a trace
 * @property {string} [timelineHeading] the keys of the timeline, if there is one
 * @property {string[]} warnings
 * @property {string[]} [notes]
 * @property {number} [messages]
 * @property {number} [inputBytes]
 * @property {number} [damageCount]
 * @property {string[]} [damage]
 * @property {Occurrence[]} [largest]
 */

/**
 * @typedef {object} Occurrence
 * @property {string} input
 * @property {string} place where it lies in that input
 * @property {string} path with an index or a key after each repeated field
 * @property {string | null} label
 * @property {number} bytes
 * @property {string | null} rowPath the path of the row that it counts in, if that is known
 */

/**
 * The sizes of a row, several rows or a file. Outside a diff, the old figures equal the new ones.
 * @typedef {object} Sizes
 * @property {number} bytes raw or compressed, as the menu says
 * @property {number} oldBytes
 * @property {number} count
 * @property {number} oldCount
 * @property {boolean} [mayBeInOther] whether the side that lacks it may hold it in ["(other)"]
 * @property {boolean} [holdsChange] whether anything changed here or beneath, even if the changes cancel
 */

/**
 * @typedef {object} RowFacts
 * @property {Row | null} parent
 * @property {Row[]} children
 * @property {number} level
 * @property {string} label
 * @property {string} type
 * @property {number} rawBytes
 * @property {number} compressedBytes
 * @property {number} oldRawBytes
 * @property {number} oldCompressedBytes
 * @property {number[]} payloads the min, median and max, which a diff and a timeline lack
 * @property {number} width its width in the chart, in bytes: at least the sum of its children's
 * @property {number} largestChange in bytes, here or beneath
 * @property {number} movement what grew and what shrank beneath it, added up without signs
 * @property {boolean} isWindow whether it is a window of time
 * @property {boolean} isOpen
 * @property {boolean} isMatch whether the search has found it
 * @property {boolean} holdsMatch whether it or a row beneath it is a match
 */

/** @typedef {Sizes & RowFacts} Row */

/** @typedef {[parent: number, label: string, type: string, figures: number[], isWindow: number]} StoredRow */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Text from the input enters the page only as the text of an element.
 * @param {string} tag
 * @param {string} [text]
 * @param {string} [className]
 */
function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

/** @type {{about: About, rows: StoredRow[], timeline: StoredRow[]}} */
const data = JSON.parse(byId("data").textContent ?? "");
const about = data.about;
const isDiff = about.kind === "diff";

/** Names the figures of a stored row. `html.rs` writes them in this order. @param {number[]} figures */
function readFigures([rawBytes, compressedBytes, count = 0, ...more]) {
  const own = { rawBytes, compressedBytes, count };
  if (!isDiff) {
    return { ...own, oldRawBytes: rawBytes, oldCompressedBytes: compressedBytes, oldCount: count, payloads: more };
  }
  const [oldRawBytes, oldCompressedBytes, oldCount, mayBeInOther, holdsChange] = more;
  const marks = { mayBeInOther: Boolean(mayBeInOther), holdsChange: Boolean(holdsChange) };
  return { ...own, oldRawBytes, oldCompressedBytes, oldCount, payloads: [], ...marks };
}

function rootLabel() {
  if (about.root) return shortName(about.root);
  return about.isMixed ? "(several types)" : "(no schema)";
}

/** Builds a tree from its stored rows, in which parents come first. @param {StoredRow[]} stored */
function readRows(stored) {
  /** @type {Row[]} */
  const all = [];
  for (const [parentIndex, label, type, figures, isWindow] of stored) {
    // The root names itself as its parent, but is not in `all` yet, and so gets null.
    const parent = all[parentIndex] ?? null;
    /** @type {Row} */
    const row = {
      parent,
      children: [],
      level: parent ? parent.level + 1 : 0,
      label: parent ? label : rootLabel(),
      type,
      isWindow: Boolean(isWindow),
      bytes: 0, oldBytes: 0, width: 0, largestChange: 0, movement: 0,
      isOpen: false, isMatch: false, holdsMatch: false,
      ...readFigures(figures),
    };
    all.push(row);
    parent?.children.push(row);
  }
  return all;
}
const fieldRows = readRows(data.rows);
/** The windows of time, each with the values of a second key. Most reports have none. */
const timelineRows = readRows(data.timeline);

/** The tree that is shown, which is one of those two. */
let rows = fieldRows;
let root = rows[0];

/** What the chart and the table share. */
const state = { zoomed: root, selected: root, isSearching: false, isCompressed: false, isTimeline: false };

/** @param {boolean} wantsTimeline */
function chooseTree(wantsTimeline) {
  state.isTimeline = wantsTimeline && timelineRows.length > 0;
  rows = state.isTimeline ? timelineRows : fieldRows;
  root = rows[0];
}

/** Sizes and ranks the rows by their raw or their compressed bytes. @param {boolean} isCompressed */
function measure(isCompressed) {
  state.isCompressed = isCompressed;
  const units = about.units ?? { old: 1, new: 1 };
  for (const row of rows.toReversed()) {
    row.bytes = (isCompressed ? row.compressedBytes : row.rawBytes) / units.new;
    row.oldBytes = (isCompressed ? row.oldCompressedBytes : row.oldRawBytes) / units.old;
    row.width = Math.max(row.bytes, row.oldBytes, sum(row.children, (child) => child.width));
    const change = Math.abs(deltaOf(row));
    row.largestChange = row.children.reduce((most, child) => Math.max(most, child.largestChange), change);
    row.movement = Math.max(change, sum(row.children, (child) => child.movement));
    row.children.sort((a, b) => startOf(a) - startOf(b) || b.largestChange - a.largestChange || b.width - a.width);
  }
}

/** @param {Row[]} some @param {(row: Row) => number} figure */
function sum(some, figure) {
  return some.reduce((total, row) => total + figure(row), 0);
}

/** @param {Sizes} sizes */
function deltaOf(sizes) {
  return sizes.bytes - sizes.oldBytes;
}

/** The sizes of some rows together. @param {Row[]} some @returns {Sizes} */
function together(some) {
  return {
    bytes: sum(some, (row) => row.bytes),
    oldBytes: sum(some, (row) => row.oldBytes),
    count: sum(some, (row) => row.count),
    oldCount: sum(some, (row) => row.oldCount),
    mayBeInOther: some.some((row) => row.mayBeInOther),
    holdsChange: some.some((row) => row.holdsChange),
  };
}

/** When a window of time begins. Other rows come after all windows. @param {Row} row */
function startOf(row) {
  const seconds = row.isWindow ? parseFloat(nameOf(row)) : NaN;
  return Number.isFinite(seconds) ? seconds : Number.MAX_VALUE;
}

/** @param {string} name */
function shortName(name) {
  return name.slice(name.lastIndexOf(".") + 1);
}

/** From the root down to `row`. @param {Row} row */
function lineage(row) {
  const upwards = [];
  for (let at = /** @type {Row | null} */ (row); at; at = at.parent) upwards.push(at);
  return upwards.reverse();
}

/** Whether the row is a value of a split, and no field. @param {Row} row */
function isValue(row) {
  return row.label[0] === "[";
}

/** A field's name, or a value without its brackets and escapes. @param {Row} row @returns {string} */
function nameOf(row) {
  return isValue(row) ? JSON.parse(row.label)[0] : row.label;
}

/** What the row adds to the path of its parent. @param {Row} row */
function stepOf(row) {
  return (row.level > 1 && !isValue(row) ? "." : "") + row.label;
}

/** @param {Row} row */
function pathOf(row) {
  return lineage(row).slice(1).map(stepOf).join("") || row.label;
}

/**
 * The rows that have this path. An unknown field that has several wire types has a row for each.
 * @param {string} path
 */
function rowsAt(path) {
  /** @type {Row[]} */
  const found = [];
  /** Each with the length of its path. @type {[Row, number][]} */
  const pending = [[root, 0]];
  for (const [row, length] of pending) {
    if (length === path.length) {
      found.push(row);
      continue;
    }
    for (const child of row.children) {
      const step = stepOf(child);
      if (path.startsWith(step, length)) pending.push([child, length + step.length]);
    }
  }
  return found;
}
