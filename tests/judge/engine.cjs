// Runs the WebAssembly build of trace_processor from the folder that is the first argument. Standard
// input and output carry its RPC stream. It is built for a web worker, so it is given the globals of one.
const { readFileSync } = require("node:fs");
const { basename, join } = require("node:path");

const { argv, stdin, stdout } = process;
const read = (name) => readFileSync(join(argv[2], basename(name)));

globalThis.self = globalThis;
globalThis.location = { href: "file:///" };
globalThis.WorkerGlobalScope = class {};
globalThis.XMLHttpRequest = class {
  status = 200;
  open(method, address) {
    this.response = read(address);
  }
  send() {}
};
// Its log would mix with the answers.
for (const level of ["log", "warn"]) console[level] = () => {};

// Where it sees `process`, it takes itself for a Node.js program.
new Function("process", read("engine_bundle.js").toString())(undefined);

setTimeout(() => {
  const channel = { postMessage: (answer) => stdout.write(Buffer.from(answer)) };
  globalThis.onmessage({ data: channel });
  stdin.on("data", (request) => channel.onmessage({ data: Uint8Array.from(request) }));
}, 100);
