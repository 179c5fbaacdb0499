// Runs a WASI command that has been through Asyncify, and unwinds and rewinds
// its stack at every read and write. It prints the number of pauses; see asyncify.go.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { WASI } from 'node:wasi';

const [file, stdinFile, wantFile, gotFile] = process.argv.slice(2);
const [NORMAL, UNWINDING] = [0, 1];
// The saved stack borrows the first bytes of memory. A page of its own would be taken for heap by some allocators.
const [DATA, BORROWED] = [0, 65536];
let borrowed = new Uint32Array();

const wasi = new WASI({ version: 'preview1', args: ['main'], stdin: fs.openSync(stdinFile, 'r'), stdout: fs.openSync(gotFile, 'w') });
const imports = { ...wasi.wasiImport };
let pauses = 0;
for (const name of ['fd_read', 'fd_write']) {
  const real = imports[name];
  /** @type {number[]} */
  let pausedWith = [];
  imports[name] = (/** @type {number[]} */ ...args) => {
    if (guest.asyncify_get_state() === NORMAL) {
      pausedWith = args;
      borrowed = words().slice();
      words().set([DATA + 8, DATA + BORROWED]);
      return guest.asyncify_start_unwind(DATA);
    }
    guest.asyncify_stop_rewind();
    words().set(borrowed);
    assert.deepEqual(args, pausedWith);
    return real(...args);
  };
}

const instance = new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync(file)), { wasi_snapshot_preview1: imports });
const guest = /** @type {Record<string, (data?: number) => number>} */ (instance.exports);
const memory = /** @type {WebAssembly.Memory} */ (instance.exports.memory);
const words = () => new Uint32Array(memory.buffer, DATA, BORROWED / 4);

function _start() {
  for (guest._start(); guest.asyncify_get_state() === UNWINDING; pauses++) {
    guest.asyncify_stop_unwind();
    guest.asyncify_start_rewind(DATA);
    guest._start();
  }
}

assert.equal(wasi.start({ exports: { memory, _start } }), 0);
assert.ok(fs.readFileSync(gotFile).equals(fs.readFileSync(wantFile)), `it did not print ${wantFile}`);
console.log(pauses);
