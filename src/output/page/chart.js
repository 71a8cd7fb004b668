// The icicle chart. It draws only bars that are wide enough to see, so its cost does not follow
// the number of paths.

const canvas = /** @type {HTMLCanvasElement} */ (byId("chart"));
const BAR_HEIGHT = 24;
const MAX_LEVELS = 11;
const HUES = [212, 168, 38, 278, 96, 332, 190, 18, 245, 58];

/** What was last drawn. @type {{row: Row, x: number, level: number, width: number, hue: number}[]} */
let bars = [];

/** @param {number} fullWidth */
function layOut(fullWidth) {
  bars = [{ row: state.zoomed, x: 0, level: 0, width: fullWidth, hue: HUES[0] }];
  let nextHue = 1;
  for (const bar of bars) {
    let x = bar.x;
    for (const row of bar.level + 1 < MAX_LEVELS ? bar.row.children : []) {
      const width = (fullWidth * row.width) / (state.zoomed.width || 1);
      // The largest child keeps its parent's colour, so that each branch can be followed down.
      const isHeir = x === bar.x || width < 12;
      if (width >= 1) bars.push({ row, x, level: bar.level + 1, width, hue: isHeir ? bar.hue : HUES[nextHue++ % HUES.length] });
      x += width;
    }
  }
}

/** @param {Row} row @param {number} hue @param {number} level @param {boolean} isDark */
function colorOf(row, hue, level, isDark) {
  /** @param {number} tone @param {number} saturation @param {number} depth */
  const shade = (tone, saturation, depth) => `hsl(${tone} ${isDark ? saturation * 0.65 : saturation}% ${isDark ? 20 + depth * 0.75 : 92 - depth}%)`;
  if (state.query) return row.isMatch ? shade(46, 100, 26) : shade(215, 12, row.holdsMatch ? 10 : 0);
  if (isDiff) {
    const part = (row.bytes - row.oldBytes) / Math.max(row.bytes, row.oldBytes, 1);
    return part ? shade(part > 0 ? 2 : 140, 70, 4 + 22 * Math.sqrt(Math.abs(part))) : shade(215, 10, 2);
  }
  if (row.label === "(damaged)") return shade(2, 90, 26);
  return level === 0 ? shade(215, 12, 6) : shade(hue, 62, 12 + 4 * (level % 2));
}

function drawChart() {
  const [fullWidth, scale] = [canvas.clientWidth, devicePixelRatio];
  layOut(fullWidth);
  // The height stays that of the whole tree, so that zooming moves nothing under the pointer.
  const levels = Math.max(bars[bars.length - 1].level + 1, Math.round(canvas.height / scale / BAR_HEIGHT));
  canvas.style.height = `${levels * BAR_HEIGHT}px`;
  [canvas.width, canvas.height] = [fullWidth * scale, levels * BAR_HEIGHT * scale];
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const [ink, isDark] = [getComputedStyle(canvas).color, isDarkTheme()];
  pen.scale(scale, scale);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle", strokeStyle: ink, lineWidth: 1.5 });
  for (const { row, x, level, width, hue } of bars) {
    const y = level * BAR_HEIGHT;
    pen.fillStyle = colorOf(row, hue, level, isDark);
    pen.fillRect(x, y, Math.max(width - 1, 0.6), BAR_HEIGHT - 1);
    if (row === state.selected && level > 0) pen.strokeRect(x + 0.75, y + 0.75, Math.max(width - 2.5, 0), BAR_HEIGHT - 2.5);
    pen.fillStyle = ink;
    if (width > 34) pen.fillText(caption(pen, row, width - 10), x + 5, y + BAR_HEIGHT / 2);
  }
}

/** As much of a bar's name and size as fits. @param {CanvasRenderingContext2D} pen @param {Row} row @param {number} room */
function caption(pen, row, room) {
  /** @param {string} text */
  const fits = (text) => pen.measureText(text).width <= room;
  let name = (row.label[0] === "[" ? row.label.slice(2, -2) : row.label).slice(0, Math.ceil(room / 3));
  const full = `${name}  ${isDiff ? growth(row)[0] : size(row.bytes)}`;
  if (fits(full) || fits(name)) return fits(full) ? full : name;
  while (name && !fits(`${name}…`)) name = name.slice(0, -1);
  return `${name}…`;
}

/** @param {MouseEvent} event */
function rowUnder({ offsetX, offsetY }) {
  const level = Math.floor(offsetY / BAR_HEIGHT);
  return bars.find((bar) => bar.level === level && offsetX >= bar.x && offsetX < bar.x + bar.width)?.row;
}

function isDarkTheme() {
  const chosen = document.documentElement.style.colorScheme;
  return chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
}
