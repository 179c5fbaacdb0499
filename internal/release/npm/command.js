"use strict";

const path = require("node:path");

/**
 * Returns the program and the first arguments that run wopt on this machine:
 * the native build if npm has installed one, and otherwise the WASI build.
 * @returns {string[]}
 */
function command() {
  const { name, version } = require(path.join(__dirname, "package.json"));
  const native = `@${name}/${process.platform}-${process.arch}`;
  let manifest;
  try {
    manifest = require.resolve(`${native}/package.json`);
  } catch {
    return [process.execPath, "--no-warnings", path.join(__dirname, "wasi.js")];
  }
  const found = require(manifest).version;
  if (found !== version) {
    throw new Error(`${name} is version ${version} and ${native} is ${found}; install both again`);
  }
  return [path.join(path.dirname(manifest), "bin", process.platform === "win32" ? "wopt.exe" : "wopt")];
}

exports.command = command;
