// The server puts this at the top of each page, and each page has its workers load it.
/* global hook, saveBefore, saveJournals */
/* exported start */

const SCRIPT = "/.wopt/record.js", JOURNALS = "/.wopt/journal/", WORKER = "wopt-worker"; // as in browser.go

/**
 * Makes a request and waits for it, so that nothing piles up while the module runs.
 * @param {string} method
 * @param {string} url
 * @param {Uint8Array<ArrayBuffer>} [body]
 */
function request(method, url, body) {
  const exchange = new XMLHttpRequest();
  exchange.open(method, url, false);
  exchange.send(body);
  if (exchange.status >= 300) throw new Error(`${url}: ${exchange.status}`);
  return exchange.responseText;
}

/**
 * Returns the address of a worker's script that loads the recorder first.
 * @param {string | URL} address
 * @param {WorkerOptions} [options]
 */
function recordingWorker(address, options) {
  const url = new URL(address, globalThis.document?.baseURI ?? location.href);
  const isModule = options?.type === "module";
  if (url.origin !== origin) return address;
  if (url.protocol !== "blob:") {
    url.search += `${url.search ? "&" : ""}${WORKER}=${isModule ? "module" : "classic"}`;
    return url;
  }
  // The page may revoke its own address at once.
  const store = (/** @type {string} */ text) => URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
  const scripts = [origin + SCRIPT, store(request("GET", url.href))];
  return store(scripts.map((script) => (isModule ? `import "${script}";` : `importScripts("${script}");`)).join(""));
}

/** @param {Plan} plan */
function start(plan) {
  const { queueMicrotask, setTimeout } = globalThis;
  let promptSaves = 100;
  let leaving = false;
  /** @type {Record<string, Uint8Array<ArrayBuffer>>} */
  const loaded = {};
  hook(WebAssembly, plan, {
    load: (name) => (loaded[name] ??= Uint8Array.fromBase64(plan.modules[name])),
    append(journal, bytes) {
      // A page that is closing may not wait.
      if (leaving) navigator.sendBeacon(origin + JOURNALS + journal, bytes);
      else request("POST", origin + JOURNALS + journal, bytes);
    },
    later: (task) => (promptSaves-- > 0 ? queueMicrotask(task) : void setTimeout(task, 20)),
    batch: 1 << 20,
  });
  addEventListener("pagehide", () => {
    leaving = true;
    saveJournals();
  });
  addEventListener("pageshow", () => (leaving = false));
  if (!globalThis.document) saveBefore(globalThis, "postMessage");
  if (globalThis.Worker) {
    globalThis.Worker = new Proxy(Worker, {
      construct: (Worker, [address, options], target) => Reflect.construct(Worker, [recordingWorker(address, options), options], target),
    });
  }
}
