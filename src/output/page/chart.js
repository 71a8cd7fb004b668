// The icicle chart. It draws only bars that are wide enough to see, so its cost does not follow
// the number of paths.

const canvas = /** @type {HTMLCanvasElement} */ (byId("chart"));
const BAR_HEIGHT = 24;
const MAX_LEVELS = 11;
/** In a short window, the chart shrinks to make room for the table, down to this many levels. */
const MIN_LEVELS = 4;
/** The hues of branches, in degrees. `colorOf` uses the four named hues below for special cases. */
const HUES = [212, 168, 38, 278, 96, 332, 190, 18, 245, 58];
const RED = 2;
const YELLOW = 46;
const GREEN = 140;
const GREY = 215;

/** Siblings that are narrower than this many pixels share one bar. */
const LEAST_WIDTH = 3;
/** The colour of what a search has found, which takes black text in either theme. */
const MATCH_COLOR = "#ffd84d";

/**
 * If `rest` is set, the bar stands for those narrow rows together, and `row` is their parent.
 * @typedef {{row: Row, rest?: Row[], x: number, level: number, width: number, hue: number}} Bar
 */

/** What was last drawn. @type {Bar[]} */
let bars = [];
/** The most levels that were ever needed. The chart keeps that height, so that zooming moves nothing under the pointer. */
let mostLevels = MIN_LEVELS;

/** Fills `bars`, level by level. The loop also visits the bars that it adds. @param {number} fullWidth */
function layOut(fullWidth) {
  bars = [{ row: state.zoomed, x: 0, level: 0, width: fullWidth, hue: HUES[0] }];
  let nextHue = 1;
  const scale = fullWidth / (state.zoomed.width || 1);
  for (const bar of bars) {
    const level = bar.level + 1;
    if (level >= MAX_LEVELS || bar.rest) continue;
    let x = bar.x;
    for (const part of childrenByBar(bar.row, scale)) {
      if (Array.isArray(part)) {
        const width = scale * sum(part, (row) => row.width);
        if (width >= 1) bars.push({ row: bar.row, rest: part, x, level, width, hue: bar.hue });
        x += width;
        continue;
      }
      const width = scale * part.width;
      // The first child keeps its parent's colour, so that each branch can be followed down. So does a thin bar.
      const keepsHue = x === bar.x || width < 12;
      bars.push({ row: part, x, level, width, hue: keepsHue ? bar.hue : HUES[nextHue++ % HUES.length] });
      x += width;
    }
  }
}

/**
 * One entry for each bar beneath `parent`: a child, or an array of narrow children that share a
 * bar. Narrow windows of time stay in order of time, and other narrow rows come last.
 * @param {Row} parent @param {number} scale pixels per byte
 */
function childrenByBar(parent, scale) {
  /** @type {(Row | Row[])[]} */
  const parts = [];
  let narrow = [];
  for (const row of parent.children) {
    if (scale * row.width < LEAST_WIDTH) {
      narrow.push(row);
      continue;
    }
    if (narrow.at(-1)?.isWindow) {
      parts.push(narrow);
      narrow = [];
    }
    parts.push(row);
  }
  return [...parts, narrow];
}

/** @param {Bar} bar @param {boolean} isDark */
function colorOf({ row, rest, hue, level }, isDark) {
  /** A greater `strength` stands out more from the page, in either theme. @param {number} tone @param {number} saturation @param {number} strength */
  function shade(tone, saturation, strength) {
    if (isDark) return `hsl(${tone} ${saturation * 0.65}% ${20 + strength * 0.75}%)`;
    return `hsl(${tone} ${saturation}% ${92 - strength}%)`;
  }
  const members = rest ?? [row];
  if (state.isSearching) {
    if (row.isMatch && !rest) return MATCH_COLOR;
    return members.some((member) => member.holdsMatch) ? shade(YELLOW, 60, 8) : shade(GREY, 12, 0);
  }
  if (isDiff) {
    const sizes = together(members);
    const relativeChange = deltaOf(sizes) / Math.max(sizes.bytes, sizes.oldBytes, 1);
    if (relativeChange) return shade(relativeChange > 0 ? RED : GREEN, 70, 4 + 22 * Math.sqrt(Math.abs(relativeChange)));
    return sizes.holdsChange ? shade(YELLOW, 60, 8) : shade(GREY, 10, 2);
  }
  if (rest) return shade(GREY, 12, 8);
  if (row.label === "(damaged)") return shade(RED, 90, 26);
  return level === 0 ? shade(GREY, 12, 6) : shade(hue, 62, 12 + 4 * (level % 2));
}

function drawChart() {
  const fullWidth = canvas.clientWidth;
  const pixelRatio = devicePixelRatio;
  layOut(fullWidth);
  mostLevels = Math.max(mostLevels, bars[bars.length - 1].level + 1);
  canvas.style.height = `${mostLevels * BAR_HEIGHT}px`;
  canvas.style.minHeight = `${MIN_LEVELS * BAR_HEIGHT}px`;
  // A short window shrinks the canvas, which then has only the levels that fit.
  const height = canvas.clientHeight;
  bars = bars.filter((bar) => (bar.level + 1) * BAR_HEIGHT <= height);
  canvas.width = fullWidth * pixelRatio;
  canvas.height = height * pixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const ink = getComputedStyle(canvas).color;
  const isDark = isDarkTheme();
  pen.scale(pixelRatio, pixelRatio);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle", strokeStyle: ink, lineWidth: 1.5 });
  for (const bar of bars) {
    const { row, rest, x, level, width } = bar;
    const color = colorOf(bar, isDark);
    const y = level * BAR_HEIGHT;
    pen.fillStyle = color;
    pen.fillRect(x, y, Math.max(width - 1, 0.6), BAR_HEIGHT - 1);
    if (row === state.selected && level > 0 && !rest) pen.strokeRect(x + 0.75, y + 0.75, Math.max(width - 2.5, 0), BAR_HEIGHT - 2.5);
    pen.fillStyle = color === MATCH_COLOR ? "#000" : ink;
    if (width > 34) pen.fillText(caption(pen, bar, width - 10), x + 5, y + BAR_HEIGHT / 2);
  }
}

/** @param {Sizes} sizes */
function figureOnBar(sizes) {
  if (!isDiff) return size(sizes.bytes);
  if (deltaOf(sizes)) return changeOf(sizes);
  return `${size(sizes.bytes)}, ${sizes.holdsChange ? "changed within" : "unchanged"}`;
}

/** As much of a bar's name and size as fits. @param {CanvasRenderingContext2D} pen @param {Bar} bar @param {number} room */
function caption(pen, { row, rest }, room) {
  /** @param {string} text */
  const fits = (text) => pen.measureText(text).width <= room;
  const label = rest ? `${grouped(rest.length)} more` : labelWithin(row, room / CHARACTER_WIDTH);
  // A value loses its `["` and `"]`. The name is then cut to a character for every 3 pixels, which
  // is more than can fit, so that a very long name is never measured.
  let name = (!rest && isValue(row) ? label.slice(2, -2) : label).slice(0, Math.ceil(room / 3));
  const full = `${name}  ${figureOnBar(together(rest ?? [row]))}`;
  if (fits(full)) return full;
  if (fits(name)) return name;
  while (name && !fits(`${name}…`)) name = name.slice(0, -1);
  return name.endsWith("…") ? name : `${name}…`;
}

/** @param {MouseEvent} event */
function barUnder({ offsetX, offsetY }) {
  const level = Math.floor(offsetY / BAR_HEIGHT);
  return bars.find((bar) => bar.level === level && offsetX >= bar.x && offsetX < bar.x + bar.width);
}

function isDarkTheme() {
  const chosen = document.documentElement.style.colorScheme;
  return chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
}
