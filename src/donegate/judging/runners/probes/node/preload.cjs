"use strict";
// Loaded by every Node process that the test command starts. Attaches a probe when a runner is loaded.

const { DONEGATE_PROBES, DONEGATE_IN_RUNNER } = process.env;

if (DONEGATE_PROBES && DONEGATE_PROBES !== DONEGATE_IN_RUNNER && require("worker_threads").isMainThread) {
  const Module = require("module");
  const { readFileSync } = require("fs");
  const { real } = require("./record.cjs");
  const [jest, mocha, tape, nodeTest] = ["jest", "mocha", "tape", "node-test"].map((name) => require(`./${name}.cjs`));

  // By the end of a module's path: a function from its exports to what its importer gets.
  const patches = Object.entries({ ...jest.patches, ...mocha.patches, ...tape.patches });
  const load = Module.prototype.load;
  Module.prototype.load = function (file) {
    load.call(this, file);
    const patch = patches.find(([ending]) => file.endsWith(ending));
    if (patch) this.exports = patch[1](this.exports);
  };

  const script = process.argv[1] && real(process.argv[1]);
  const imports = (name) => {
    try {
      const source = script.includes("/node_modules/") ? "" : readFileSync(Module._findPath(script), "utf8");
      return new RegExp(`(require\\(|from|import)\\s*["']${name}["']`).test(source);
    } catch {
      return false;
    }
  };

  if (/\/vitest\/(vitest\.mjs|dist\/cli\.m?js)$/.test(script)) require("./vitest.cjs").attach();
  else if (imports("tape")) tape.watchScript(real(Module._findPath(script)));
  else nodeTest.attach(script, imports("node:test") && !/\brun\(/.test(readFileSync(Module._findPath(script), "utf8")));
}
