// Labels that fit their room, and still differ from those of their siblings.

/** This many characters stay on either side of a place where a label parts from another. */
const KEPT_AROUND = 5;
/** A shorter common start is no worse to read than its abbreviation. */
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

/** The places at which a row's label parts from those of its siblings, in rising order. @param {Row} row */
function forksOf(row) {
  const siblings = (row.parent?.children ?? []).filter((other) => other.label !== row.label);
  const forks = new Set(siblings.map((other) => commonLength(row.label, other.label)));
  return [...forks].sort((a, b) => a - b);
}

/** The label without the stretches before its last fork that tell it from no sibling. @param {Row} row @param {number[]} forks */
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
