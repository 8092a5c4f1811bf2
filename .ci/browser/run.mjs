// Runs the program named on the command line. A trap ends Node with status 1.
import { readFileSync } from "node:fs";

const module = await WebAssembly.compile(readFileSync(process.argv[2]));

// nuts-rs links wasm-bindgen, for a clock and for entropy. A fit must need neither.
const imports = {};
for (const { module: from, name } of WebAssembly.Module.imports(module)) {
  (imports[from] ??= {})[name] = () => {
    throw new Error(`the fit called ${from}.${name}`);
  };
}
const { exports } = await WebAssembly.instantiate(module, imports);
const start = performance.now();
process.exitCode = exports.main(0, 0);
console.log(`map and nuts match their closed forms (${Math.round(performance.now() - start)} ms)`);
