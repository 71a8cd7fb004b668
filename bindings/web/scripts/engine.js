// The page's end of the engine, which is the library as WebAssembly. `worker/worker.js` is the other end.

/** The page holds the engine gzipped and in base64. */
async function compileEngine() {
  const text = atob(byId("engine").textContent ?? "");
  const gzipped = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) gzipped[at] = text.charCodeAt(at);
  const plain = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compile(await new Response(plain).arrayBuffer());
}

const compiledEngine = compileEngine();
const workerAddress = URL.createObjectURL(new Blob([byId("worker").textContent ?? ""], { type: "text/javascript" }));

/**
 * The files that the worker needs for a request. The first is the request as JSON. Each `File` in
 * the request is replaced by its index in the returned list.
 * @param {object | string} request
 */
function filesFor(request) {
  /** @type {File[]} */
  const named = [];
  const json = JSON.stringify(request, (_, value) => {
    if (!(value instanceof File)) return value;
    named.push(value);
    // The request itself takes index 0, so the length after the push is this file's index.
    return { index: named.length, name: value.name, size: value.size };
  });
  return [new File([json], "request"), ...named];
}

/** One worker, which holds one result. Its memory is given back when it is stopped. */
class Engine {
  #worker = new Worker(workerAddress);
  /** The last request. The next waits for it, so they are answered one at a time. @type {Promise<unknown>} */
  #last = compiledEngine;

  /**
   * The answer to a `Request` of `src/lib.rs`. It never comes if the engine is stopped first.
   * @param {object | string} request
   * @returns {Promise<Blob>}
   */
  ask(request) {
    const answer = this.#last.then(() => this.#exchange(filesFor(request)));
    this.#last = answer.catch(() => {});
    return answer;
  }

  /** @param {object} request */
  async askForJson(request) {
    const answer = await this.ask(request);
    return JSON.parse(await answer.text());
  }

  /** @param {File[]} files @returns {Promise<Blob>} */
  async #exchange(files) {
    const module = await compiledEngine;
    return new Promise((resolve, reject) => {
      this.#worker.onerror = () => reject(new Error("this browser could not start the engine"));
      this.#worker.onmessage = async ({ data }) => {
        if (data.reading) showProgress(files[data.reading.index], data.reading.offset);
        else if (data.isDone) resolve(data.answer);
        else reject(new Error(await data.answer.text()));
      };
      this.#worker.postMessage({ module, files });
    });
  }

  stop() {
    this.#worker.onmessage = null;
    this.#worker.terminate();
  }
}
