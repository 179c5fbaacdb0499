// Node loads this into every process and worker, through NODE_OPTIONS.
/* global hook, saveBefore, saveJournals */
/* exported start */

/** @param {Plan} plan */
function start(plan) {
  // A test may replace any of these.
  const { appendFileSync, readFileSync } = require("fs");
  const { queueMicrotask, setImmediate } = globalThis;
  const vm = require("vm");

  // A busy loop of promises would otherwise write after each call.
  let promptSaves = 1000;
  /** @type {Record<string, Uint8Array<ArrayBuffer>>} */
  const loaded = {};
  /** @type {Platform} */
  const platform = {
    load: (name) => (loaded[name] ??= readFileSync(`${plan.folder}/${name}.wasm`)),
    append: (journal, bytes) => appendFileSync(`${plan.folder}/journals/${journal}`, bytes),
    later: (task) => (promptSaves-- > 0 ? queueMicrotask(task) : void setImmediate(task).unref()),
    batch: 1 << 16,
  };
  if (typeof WebAssembly === "undefined") return;
  hook(WebAssembly, plan, platform);

  process.on("exit", () => {
    promptSaves = Infinity;
    saveJournals();
  });
  for (const name of ["reallyExit", "kill", "abort", "send"]) saveBefore(process, name);
  saveBefore(require("worker_threads").MessagePort.prototype, "postMessage");

  // Jest and others run each test in a context that has a WebAssembly object of its own.
  const hooked = new WeakSet([WebAssembly]);
  const { createContext } = vm, { runInContext } = vm.Script.prototype;
  const findAPI = new vm.Script("globalThis.WebAssembly");
  /** @param {object} context */
  function hookContext(context) {
    const api = runInContext.call(findAPI, context);
    if (api?.Instance && !hooked.has(api)) hook(api, plan, platform);
    if (api?.Instance) hooked.add(api);
    return context;
  }
  vm.createContext = (...args) => hookContext(createContext(...args));
  vm.Script.prototype.runInContext = function (context, options) {
    return runInContext.call(this, hookContext(context), options);
  };
}
