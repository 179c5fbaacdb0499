"use strict";

// Runs the WASI build on this process's arguments and files.

const { readFileSync } = require("node:fs");
const path = require("node:path");
const { WASI } = require("node:wasi");

const { root } = path.parse(process.cwd());
const wasi = new WASI({
  version: "preview1",
  args: ["wopt", ...process.argv.slice(2)],
  // Go finds the working folder in PWD, and has little room for other variables.
  env: { PWD: "/" + path.relative(root, process.cwd()).replaceAll(path.sep, "/"), WOPT_FLAGS: process.env.WOPT_FLAGS ?? "" },
  preopens: { "/": root },
});
const compiled = new WebAssembly.Module(readFileSync(path.join(__dirname, "wopt.wasm")));
process.exitCode = wasi.start(new WebAssembly.Instance(compiled, { wasi_snapshot_preview1: wasi.wasiImport }));
