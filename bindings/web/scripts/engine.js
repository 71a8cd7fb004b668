// The engine in its worker. The scripts of this folder are joined into one.

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

async function compileEngine() {
  const text = atob(byId("engine").textContent ?? "");
  const gzipped = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) gzipped[at] = text.charCodeAt(at);
  const plain = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compile(await new Response(plain).arrayBuffer());
}

const compiledEngine = compileEngine();
const workerAddress = URL.createObjectURL(new Blob([byId("worker").textContent ?? ""], { type: "text/javascript" }));

/** One worker, which holds one result. Its memory is given back when it is stopped. */
class Engine {
  #worker = new Worker(workerAddress);
  /** Requests are answered one at a time. @type {Promise<unknown>} */
  #last = compiledEngine;

  /**
   * @param {File[]} files those that requests can name, by their index from 1
   * @param {(file: File, offset: number) => void} onReading
   */
  constructor(files, onReading) {
    this.files = files;
    this.onReading = onReading;
  }

  /**
   * The answer to a `Request` of `src/lib.rs`. It never comes if the engine is stopped first.
   * @param {object} request
   * @returns {Promise<Blob>}
   */
  ask(request) {
    const answer = this.#last.then(() => this.#exchange(request));
    this.#last = answer.catch(() => {});
    return answer;
  }

  /** @param {object} request @returns {Promise<Blob>} */
  async #exchange(request) {
    const module = await compiledEngine;
    return new Promise((resolve, reject) => {
      this.#worker.onerror = () => reject(new Error("this browser could not start the engine"));
      this.#worker.onmessage = async ({ data }) => {
        if (data.reading) this.onReading(this.files[data.reading.index - 1], data.reading.offset);
        else if (data.isDone) resolve(data.answer);
        else reject(new Error(await data.answer.text()));
      };
      this.#worker.postMessage({ module, files: [new Blob([JSON.stringify(request)]), ...this.files] });
    });
  }

  stop() {
    this.#worker.onmessage = null;
    this.#worker.terminate();
  }
}
