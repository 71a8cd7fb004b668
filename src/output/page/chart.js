// The icicle chart. It draws only bars that are wide enough to see, so its cost does not follow
// the number of paths.

const canvas = /** @type {HTMLCanvasElement} */ (byId("chart"));
const BAR_HEIGHT = 24;
const MAX_LEVELS = 11;
const HUES = [212, 168, 38, 278, 96, 332, 190, 18, 245, 58];

/** Narrower bars are drawn as one. */
const LEAST_WIDTH = 3;
/** The colour of what a search has found, which takes black text in either theme. */
const MATCH_COLOR = "#ffd84d";

/**
 * What was last drawn. A bar with a `rest` stands for those children of its row.
 * @type {{row: Row, rest?: Row[], x: number, level: number, width: number, hue: number}[]}
 */
let bars = [];

/** @param {number} fullWidth */
function layOut(fullWidth) {
  bars = [{ row: state.zoomed, x: 0, level: 0, width: fullWidth, hue: HUES[0] }];
  let nextHue = 1;
  const scale = fullWidth / (state.zoomed.width || 1);
  for (const bar of bars) {
    const level = bar.level + 1;
    if (level >= MAX_LEVELS || bar.rest) continue;
    const rest = [];
    let x = bar.x;
    for (const row of bar.row.children) {
      const width = scale * row.width;
      if (width < LEAST_WIDTH) {
        rest.push(row);
        continue;
      }
      // The largest child keeps its parent's colour, so that each branch can be followed down.
      const keepsHue = x === bar.x || width < 12;
      bars.push({ row, x, level, width, hue: keepsHue ? bar.hue : HUES[nextHue++ % HUES.length] });
      x += width;
    }
    const width = scale * rest.reduce((sum, row) => sum + row.width, 0);
    if (width >= 1) bars.push({ row: bar.row, rest, x, level, width, hue: bar.hue });
  }
}

/** @param {typeof bars[0]} bar @param {boolean} isDark */
function colorOf({ row, rest, hue, level }, isDark) {
  /** @param {number} tone @param {number} saturation @param {number} depth */
  const shade = (tone, saturation, depth) => `hsl(${tone} ${isDark ? saturation * 0.65 : saturation}% ${isDark ? 20 + depth * 0.75 : 92 - depth}%)`;
  if (rest) return rest.some((child) => child.isMatch) ? shade(46, 60, 14) : shade(215, 12, 8);
  if (state.isSearching) return row.isMatch ? MATCH_COLOR : shade(215, 12, row.holdsMatch ? 10 : 0);
  if (isDiff) {
    const part = (row.bytes - row.oldBytes) / Math.max(row.bytes, row.oldBytes, 1);
    return part ? shade(part > 0 ? 2 : 140, 70, 4 + 22 * Math.sqrt(Math.abs(part))) : shade(215, 10, 2);
  }
  if (row.label === "(damaged)") return shade(2, 90, 26);
  return level === 0 ? shade(215, 12, 6) : shade(hue, 62, 12 + 4 * (level % 2));
}

function drawChart() {
  const fullWidth = canvas.clientWidth;
  const scale = devicePixelRatio;
  layOut(fullWidth);
  // The height stays that of the whole tree, so that zooming moves nothing under the pointer.
  const levels = Math.max(bars[bars.length - 1].level + 1, Math.round(canvas.height / scale / BAR_HEIGHT));
  canvas.style.height = `${levels * BAR_HEIGHT}px`;
  canvas.width = fullWidth * scale;
  canvas.height = levels * BAR_HEIGHT * scale;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const ink = getComputedStyle(canvas).color;
  const isDark = isDarkTheme();
  pen.scale(scale, scale);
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

/** As much of a bar's name and size as fits. @param {CanvasRenderingContext2D} pen @param {typeof bars[0]} bar @param {number} room */
function caption(pen, { row, rest }, room) {
  /** @param {string} text */
  const fits = (text) => pen.measureText(text).width <= room;
  const label = rest ? `${grouped(rest.length)} more` : labelWithin(row, room / CHARACTER_WIDTH);
  let name = (!rest && isValue(row) ? label.slice(2, -2) : label).slice(0, Math.ceil(room / 3));
  const sizes = together(rest ?? [row]);
  const change = sizes.bytes === sizes.oldBytes ? `${size(sizes.bytes)}, unchanged` : growth(sizes)[0];
  const full = `${name}  ${isDiff ? change : size(sizes.bytes)}`;
  if (fits(full)) return full;
  if (fits(name)) return name;
  while (name && !fits(`${name}…`)) name = name.slice(0, -1);
  return `${name}…`;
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
