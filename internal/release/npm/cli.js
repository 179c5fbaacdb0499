#!/usr/bin/env node
"use strict";

const { spawn } = require("node:child_process");
const { signals } = require("node:os").constants;
const { command } = require("./command.js");

/** @param {unknown} error */
function fail(error) {
  console.error(`wopt: ${error instanceof Error ? error.message : error}`);
  process.exit(2);
}

try {
  const [program, ...first] = command();
  const child = spawn(program, [...first, ...process.argv.slice(2)], { stdio: "inherit" });
  // A terminal interrupts both processes, and wopt takes a second interrupt as an order not to clean up.
  process.on("SIGINT", () => process.stderr.isTTY || child.kill("SIGINT"));
  process.on("SIGTERM", () => child.kill("SIGTERM"));
  child.on("error", fail);
  child.on("exit", (code, signal) => process.exit(signal ? 128 + signals[signal] : code));
} catch (error) {
  fail(error);
}
