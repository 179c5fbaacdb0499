"use strict";

/** @import * as api from "./api.d.ts" */

const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs/promises");
const os = require("node:os");
const path = require("node:path");
const { text } = require("node:stream/consumers");
const { command } = require("./command.js");

/** @implements {api.WoptError} */
class WoptError extends Error {
  /** @param {api.Run} run */
  constructor({ exitCode, stdout, stderr }) {
    super(stderr.trim() || `wopt ended with exit code ${exitCode}`);
    this.name = "WoptError";
    this.exitCode = exitCode;
    this.report = stdout.startsWith("{") ? JSON.parse(stdout) : undefined;
  }
}

/** @type {typeof api.run} */
async function run(args, { signal } = {}) {
  const [program, ...first] = command();
  const child = spawn(program, [...first, ...args], { stdio: ["ignore", "pipe", "pipe"], signal });
  const [stdout, stderr, [code, killer]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { exitCode: code ?? 128 + os.constants.signals[/** @type {NodeJS.Signals} */ (killer)], stdout, stderr };
}

/**
 * Calls use with a function that gives paths in a new folder, and removes that folder afterwards.
 * @template T
 * @param {(file: (name: string) => string) => Promise<T>} use
 * @returns {Promise<T>}
 */
async function inFolder(use) {
  const folder = await fs.mkdtemp(path.join(os.tmpdir(), "wopt-"));
  try {
    return await use((name) => path.join(folder, name));
  } finally {
    await fs.rm(folder, { recursive: true, force: true });
  }
}

/**
 * @param {api.CheckOptions} options
 * @returns {string[]}
 */
function commonFlags({ recordings = [], flags = [] }) {
  return ["--json", ...recordings.map((file) => `--recording=${file}`), ...flags];
}

/** @type {typeof api.optimize} */
function optimize(input, options = {}) {
  return inFolder(async (file) => {
    const { level = "O2", compressed, debugInfo, check = "quick" } = options;
    await fs.writeFile(file("input.wasm"), input);
    const ended = await run([
      file("input.wasm"), "-o", file("output.wasm"), "-q", `-${level}`,
      ...(compressed ? ["--compressed"] : []),
      ...(debugInfo ? ["-g"] : []),
      check === "none" ? "--no-check" : `--check=${check}`,
      ...commonFlags(options),
    ], options);
    if (ended.exitCode !== 0) {
      throw new WoptError(ended);
    }
    return { output: await fs.readFile(file("output.wasm")), report: JSON.parse(ended.stdout) };
  });
}

/** @type {typeof api.check} */
function check(a, b, options = {}) {
  return inFolder(async (file) => {
    await fs.writeFile(file("a.wasm"), a);
    await fs.writeFile(file("b.wasm"), b);
    const ended = await run(["check", file("a.wasm"), file("b.wasm"), ...commonFlags(options)], options);
    if (!ended.stdout.startsWith("{")) {
      throw new WoptError(ended);
    }
    return JSON.parse(ended.stdout);
  });
}

module.exports = { optimize, check, run, WoptError };
