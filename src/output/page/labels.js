// Labels that fit their room, and still differ from those of their siblings. A fork is an index at which a label first differs from
// a sibling's: `model.layers.12.bias` has one at 16 beside `model.layers.12.weight`. What lies between forks can be left out.

/** This many characters stay on either side of a fork. */
const KEPT_AROUND = 5;
/**
 * A label is not abbreviated if all its forks are within about this many characters of its start.
 */
const LONG_START = 20;
/** Few characters are wider than this, in pixels. */
const CHARACTER_WIDTH = 8;
/** @type {Map<Row, number[]>} */
const knownForks = new Map();

/** @param {string} one @param {string} other */
function commonLength(one, other) {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

/** The forks of a row's label, in rising order. @param {Row} row */
function forksOf(row) {
  const siblings = (row.parent?.children ?? []).filter((other) => other.label !== row.label);
  const forks = new Set(siblings.map((other) => commonLength(row.label, other.label)));
  return [...forks].sort((a, b) => a - b);
}

/** The label with "…" for the middle of each long stretch that leads up to a fork. @param {Row} row @param {number[]} forks */
function withoutCommonParts(row, forks) {
  let text = "";
  let taken = 0;
  for (const fork of forks) {
    const gapStart = taken + KEPT_AROUND;
    const gapEnd = fork - KEPT_AROUND;
    const shared = gapEnd - gapStart > 1 ? `${row.label.slice(taken, gapStart)}…${row.label.slice(gapEnd, fork)}` : row.label.slice(taken, fork);
    text += shared;
    taken = fork;
  }
  return text + row.label.slice(taken);
}

/** The label of `row`, for a place that shows only its first `room` characters. @param {Row} row @param {number} room */
function labelWithin(row, room) {
  if (row.label.length <= room) return row.label;
  const forks = knownForks.get(row) ?? forksOf(row);
  knownForks.set(row, forks);
  return forks.some((fork) => fork + KEPT_AROUND > Math.max(room, LONG_START)) ? withoutCommonParts(row, forks) : row.label;
}
