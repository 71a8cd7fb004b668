// Sizes and their changes as text. The page's scripts share one scope: `Sizes`, `about` (the report's settings), `root`,
// `isDiff` and `state` are defined in model.js. Here, a raw size is an uncompressed one.

/** From here on, three digits would round up to 1,000, so the next unit is used. */
const NEXT_UNIT_FROM = 999.5;

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

const grouped = new Intl.NumberFormat("en").format;
const significant = new Intl.NumberFormat("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 }).format;

/** @param {number} bytes */
function size(bytes) {
  if (bytes < NEXT_UNIT_FROM) return `${Number.isInteger(bytes) ? bytes : significant(bytes)} B`;
  let value = bytes;
  let power = 0;
  while (value >= NEXT_UNIT_FROM) {
    value /= 1000;
    power++;
  }
  return `${significant(value)} ${"kMGTPE"[power - 1]}B`;
}

/** @param {number} part @param {number} whole */
function share(part, whole) {
  const percent = (100 * part) / whole;
  if (!part) return "0%";
  if (percent < 0.05) return "<0.1%";
  if (part < whole) return `${Math.min(percent, 99.9).toFixed(1)}%`;
  return `${percent.toFixed(0)}%`;
}

/** Bytes with no unit prefix. A value under 100 keeps its fraction, which a size per unit can have. @param {number} bytes */
function inFull(bytes) {
  if (Number.isInteger(bytes) || bytes >= 100) return grouped(Math.round(bytes));
  return significant(bytes);
}

/** @param {number} delta */
function signedInFull(delta) {
  return signOf(delta) + inFull(Math.abs(delta));
}

/**
 * "new" or "removed" if only one side has the path, "?" if one side may count it in `(other)`, and otherwise null. The count is looked at too, since a
 * compressed size can be 0.
 * @param {Sizes} sizes
 */
function presenceMark(sizes) {
  if (sizes.mayBeInOther) return "?";
  const isPresent = sizes.bytes > 0 || sizes.count > 0;
  const wasPresent = sizes.oldBytes > 0 || sizes.oldCount > 0;
  if (isPresent === wasPresent) return null;
  return isPresent ? "new" : "removed";
}

/** @param {number} delta */
function signOf(delta) {
  if (delta === 0) return "";
  return delta > 0 ? "+" : "-";
}

/** @param {Sizes} sizes */
function changeOf(sizes) {
  const delta = deltaOf(sizes);
  return signOf(delta) + size(Math.abs(delta));
}

/** The change as a percentage, or the word that stands in for one. @param {Sizes} sizes */
function growthOf(sizes) {
  const word = presenceMark(sizes);
  if (word) return word;
  if (sizes.oldBytes === 0 && sizes.bytes > 0) return "from 0";
  const delta = deltaOf(sizes);
  return signOf(delta) + share(Math.abs(delta), sizes.oldBytes);
}

/** The old size, the new one and the change. @param {Sizes} sizes */
function oldToNew(sizes) {
  return `${size(sizes.oldBytes)} → ${size(sizes.bytes)} (${changeOf(sizes)}, ${growthOf(sizes)})`;
}

/** The suffix for sizes that are per unit, such as " for each second". */
const FOR_EACH_UNIT = about.units ? ` for each ${about.units.name}` : "";

/** The suffix " compressed" or " raw" for sizes, or none if the page has only raw sizes. */
function measureSuffix() {
  if (!about.cost) return "";
  return state.isCompressed ? " compressed" : " raw";
}

/** A heading for sizes, which says what they are unless they are plain bytes. @param {string} heading */
function withMeasure(heading) {
  if (!about.cost && !about.units) return heading;
  return `${heading}, in${measureSuffix()} bytes${FOR_EACH_UNIT}`;
}

/** A size with its share or, in a diff, its change. @param {Sizes} sizes */
function sizeSummary(sizes) {
  const text = isDiff
    ? oldToNew(sizes)
    : `${size(sizes.bytes)} (${share(sizes.bytes, root.bytes)})`;
  return text + measureSuffix() + FOR_EACH_UNIT;
}
