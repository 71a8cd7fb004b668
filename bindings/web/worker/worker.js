// Runs the engine off the page's thread. `engine.js` is the other end of its messages.

/** Only the last piece of a file is kept. Pieces grow while the engine reads on, since each read is slow to start. */
const FIRST_PIECE_BYTES = 256 << 10;
const MAX_PIECE_BYTES = 16 << 20;
/**
 * Chromium keeps a copy of each piece until it collects garbage, and does not count those copies as a reason to.
 * A buffer of this many times the piece is a reason, and takes no memory, since nothing touches it.
 */
const BALLAST = 8;

/** The request, and then the files that it names. @type {Blob[]} */
let files = [];
/** @type {{file: Blob | null, start: number, bytes: Uint8Array, ballast?: ArrayBuffer}} */
let piece = { file: null, start: 0, bytes: new Uint8Array() };
/** @type {Uint8Array<ArrayBuffer>[]} */
let answer = [];
/** @type {{memory: WebAssembly.Memory, answer: (requestBytes: number) => number}} */
let engine;

/** WebAssembly passes addresses as signed numbers. @param {number} address @param {number} length */
function memoryAt(address, length) {
  return new Uint8Array(engine.memory.buffer, address >>> 0, length >>> 0);
}

/** Makes sure that the piece holds the byte at `start`, if the file does. @param {number} index @param {number} start */
function loadPiece(index, start) {
  const file = files[index];
  const end = piece.start + piece.bytes.length;
  if (piece.file === file && piece.start <= start && start < end) return;
  const readsOn = piece.file === file && start === end;
  const length = readsOn ? Math.min(FIRST_PIECE_BYTES + 2 * piece.bytes.length, MAX_PIECE_BYTES) : FIRST_PIECE_BYTES;
  const bytes = new Uint8Array(new FileReaderSync().readAsArrayBuffer(file.slice(start, start + length)));
  piece = { file, start, bytes, ballast: new ArrayBuffer(BALLAST * bytes.length) };
  if (index > 0) postMessage({ reading: { index, offset: start + bytes.length } });
}

/** `src/host.rs` has the contracts of these. */
const imports = {
  /** @param {number} index @param {number} offset @param {number} address @param {number} length */
  read_file(index, offset, address, length) {
    try {
      loadPiece(index, offset);
    } catch {
      return -1;
    }
    const within = offset - piece.start;
    const bytes = piece.bytes.subarray(within, within + (length >>> 0));
    memoryAt(address, length).set(bytes);
    return bytes.length;
  },

  /** @param {number} address @param {number} length */
  write_answer(address, length) {
    answer.push(memoryAt(address, length).slice());
  },
};

/**
 * Two libraries bring wasm-bindgen's imports with them, for random numbers that the engine never asks for.
 * @param {WebAssembly.Module} module
 */
function importsFor(module) {
  /** @type {WebAssembly.Imports} */
  const all = {};
  for (const { module: holder, name } of WebAssembly.Module.imports(module)) {
    all[holder] ??= {};
    all[holder][name] = () => {
      throw new Error(`${name} is not available`);
    };
  }
  return { ...all, worker: imports };
}

/** @param {MessageEvent<{module: WebAssembly.Module, files: Blob[]}>} event */
async function reply({ data }) {
  engine ??= /** @type {typeof engine} */ ((await WebAssembly.instantiate(data.module, importsFor(data.module))).exports);
  files = data.files;
  answer = [];
  const isDone = Boolean(engine.answer(files[0].size));
  postMessage({ isDone, answer: new Blob(answer) });
}

onmessage = (event) =>
  reply(event).catch((fault) => {
    const message = `the engine stopped (${fault}). It may need more memory than a page can have; the command line has no such limit`;
    postMessage({ isDone: false, answer: new Blob([message]) });
  });
