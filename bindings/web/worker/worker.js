// Runs the engine off the page's thread. `engine.js` is the other end of its messages.
//
// The engine reads little at a time, and a browser is slow to start a read. So the worker reads a larger piece of
// a file and serves the engine from that. It holds one piece at a time.

/**
 * JavaScript Promise Integration, which lets the engine wait for a promise, if the browser has it.
 * A file is then streamed, so that the browser reads while the engine counts. That takes half the
 * time.
 * @type {{Suspending?: new (call: Function) => Function, promising: <Call extends Function>(call: Call) => Call}}
 */
const { Suspending, promising } = /** @type {any} */ ("ReadableStreamBYOBReader" in self ? WebAssembly : {});
const STREAMED_PIECE_BYTES = 1 << 20;
/** Without a stream, pieces grow from this size for as long as a file is read in order. */
const FIRST_PIECE_BYTES = 256 << 10;
const MAX_PIECE_BYTES = 16 << 20;
/** Progress is reported each time that this much more has been read. */
const PROGRESS_BYTES = 8 << 20;
/**
 * Chromium keeps a copy of each piece until it collects garbage, but those copies do not trigger a
 * collection. So each piece comes with an unused buffer of this many times its size. That buffer
 * does count towards a collection, but takes no real memory, since it is never written to.
 */
const BALLAST = 8;

/** The request, and then the files that it names. @type {Blob[]} */
let files = [];
/**
 * The piece that was read last. Its `stream`, if it has one, goes on where it ends.
 * @typedef {{file: Blob | null, start: number, bytes: Uint8Array<ArrayBuffer>}} Bytes
 * @type {Bytes & {ballast?: ArrayBuffer, stream?: ReadableStreamBYOBReader}}
 */
let piece = { file: null, start: 0, bytes: new Uint8Array() };
/** @type {Uint8Array<ArrayBuffer>[]} */
let answer = [];
/** @type {{memory: WebAssembly.Memory, answer: (requestBytes: number) => number | Promise<number>}} */
let engine;
let unreportedBytes = 0;

/** WebAssembly passes addresses as signed numbers. @param {number} address @param {number} length */
function memoryAt(address, length) {
  return new Uint8Array(engine.memory.buffer, address >>> 0, length >>> 0);
}

/** @param {Blob} file @param {number} start */
function followsPiece(file, start) {
  return piece.file === file && start === piece.start + piece.bytes.length;
}

/** Makes sure that the piece holds the byte at `start`, if the file does. @param {Blob} file @param {number} start */
function loadPiece(file, start) {
  if (piece.file === file && piece.start <= start && start < piece.start + piece.bytes.length) return;
  if (start >= file.size && followsPiece(file, start)) return;
  const longer = Math.min(FIRST_PIECE_BYTES + 2 * piece.bytes.length, MAX_PIECE_BYTES);
  const length = followsPiece(file, start) ? longer : FIRST_PIECE_BYTES;
  const bytes = new Uint8Array(new FileReaderSync().readAsArrayBuffer(file.slice(start, start + length)));
  piece.stream?.cancel().catch(() => {});
  piece = { file, start, bytes, ballast: new ArrayBuffer(BALLAST * bytes.length) };
}

/** Replaces the piece by the one that follows it, at `start`. @param {Blob} file @param {number} start */
async function streamPiece(file, start) {
  const stream = piece.stream ?? file.slice(start).stream().getReader({ mode: "byob" });
  const buffer = piece.stream ? piece.bytes.buffer : new ArrayBuffer(STREAMED_PIECE_BYTES);
  // The read detaches the buffer even if it fails, so `piece` must stop referring to it. It keeps the
  // stream, which Chromium would otherwise collect as garbage, so that the read would never end.
  piece = { file: null, start: 0, bytes: new Uint8Array(), stream };
  const { value } = await stream.read(new Uint8Array(buffer));
  if (!value?.length) throw new Error("the file has ended early");
  piece = { file, start, bytes: value, stream };
}

/**
 * Copies bytes of file `index` into the engine's memory. Returns their number, or -1 on failure.
 * @param {number} index @param {number} offset @param {number} address @param {number} length
 */
function readFile(index, offset, address, length) {
  try {
    loadPiece(files[index], offset);
  } catch {
    return -1;
  }
  const within = offset - piece.start;
  const bytes = piece.bytes.subarray(within, within + (length >>> 0));
  memoryAt(address, length).set(bytes);
  unreportedBytes += bytes.length;
  // File 0 is the request, whose progress is not shown.
  if (index > 0 && (offset === 0 || unreportedBytes > PROGRESS_BYTES)) {
    unreportedBytes = 0;
    postMessage({ reading: { index, offset } });
  }
  return bytes.length;
}

/**
 * As `readFile`, but a read that goes on where the piece ends waits for the stream.
 * @param {number} index @param {number} offset @param {number} address @param {number} length
 */
function streamFile(index, offset, address, length) {
  const file = files[index];
  const read = () => readFile(index, offset, address, length);
  if (offset >= file.size || !followsPiece(file, offset)) return read();
  return streamPiece(file, offset).then(read, () => -1);
}

/** `src/host.rs` has the contracts of these. */
const imports = {
  read_file: Suspending ? new Suspending(streamFile) : readFile,

  /** @param {number} address @param {number} length */
  write_answer(address, length) {
    answer.push(memoryAt(address, length).slice());
  },
};

/**
 * Two dependencies import wasm-bindgen functions for random numbers. The engine never calls them,
 * so they get stubs that throw.
 * @param {WebAssembly.Module} module
 */
function importsFor(module) {
  /** @type {WebAssembly.Imports} */
  const all = {};
  for (const { module: namespace, name } of WebAssembly.Module.imports(module)) {
    all[namespace] ??= {};
    all[namespace][name] = () => {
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
  const isDone = Boolean(await (Suspending ? promising(engine.answer) : engine.answer)(files[0].size));
  postMessage({ isDone, answer: new Blob(answer) });
}

onmessage = (event) =>
  reply(event).catch((fault) => {
    const message = `the engine stopped (${fault}). It may need more memory than a page can have; the command line has no such limit`;
    postMessage({ isDone: false, answer: new Blob([message]) });
  });
