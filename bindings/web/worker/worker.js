// Runs the engine off the page's thread. `engine.js` is the other end of its messages.

/** Files are read in pieces of this size, and only the last piece is kept. */
const PIECE_BYTES = 4 << 20;

/** The request, and then the files that it names. @type {Blob[]} */
let files = [];
/** @type {{file: Blob | null, start: number, bytes: Uint8Array}} */
let piece = { file: null, start: 0, bytes: new Uint8Array() };
/** @type {Uint8Array<ArrayBuffer>[]} */
let answer = [];
/** @type {{memory: WebAssembly.Memory, answer: (requestBytes: number) => number}} */
let engine;

/** WebAssembly passes addresses as signed numbers. @param {number} address @param {number} length */
function memoryAt(address, length) {
  return new Uint8Array(engine.memory.buffer, address >>> 0, length >>> 0);
}

/** @param {number} index @param {number} start */
function loadPiece(index, start) {
  const file = files[index];
  if (piece.file === file && piece.start === start) return;
  const bytes = new Uint8Array(new FileReaderSync().readAsArrayBuffer(file.slice(start, start + PIECE_BYTES)));
  piece = { file, start, bytes };
  if (index > 0) postMessage({ reading: { index, offset: start + bytes.length } });
}

/** `src/host.rs` has the contracts of these. */
const imports = {
  /** @param {number} index @param {number} offset @param {number} address @param {number} length */
  read_file(index, offset, address, length) {
    const within = offset % PIECE_BYTES;
    try {
      loadPiece(index, offset - within);
    } catch {
      return -1;
    }
    const bytes = piece.bytes.subarray(within, within + (length >>> 0));
    memoryAt(address, length).set(bytes);
    return bytes.length;
  },

  /** @param {number} address @param {number} length */
  write_answer(address, length) {
    answer.push(memoryAt(address, length).slice());
  },
};

/** @param {MessageEvent<{module: WebAssembly.Module, files: Blob[]}>} event */
async function reply({ data }) {
  engine ??= /** @type {typeof engine} */ ((await WebAssembly.instantiate(data.module, { worker: imports })).exports);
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
