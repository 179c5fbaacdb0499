// A side of a race under V8; see race.go.
import fs from 'node:fs';
import path from 'node:path';
import { WASI } from 'node:wasi';

const [file, stdinFile, wantFile, seconds] = process.argv.slice(2);
const want = fs.readFileSync(wantFile);
const gotFile = path.join(path.dirname(process.argv[1]), `stdout.${process.pid}`);
const compiled = new WebAssembly.Module(fs.readFileSync(file));

// Runs the command, checks what it prints, and returns its CPU seconds.
function once() {
  const stdin = fs.openSync(stdinFile, 'r');
  const stdout = fs.openSync(gotFile, 'w');
  const wasi = new WASI({ version: 'preview1', args: ['main'], stdin, stdout });
  const before = process.cpuUsage();
  const status = wasi.start(new WebAssembly.Instance(compiled, wasi.getImportObject()));
  const { user, system } = process.cpuUsage(before);
  fs.closeSync(stdin);
  fs.closeSync(stdout);
  const got = fs.readFileSync(gotFile);
  if (status !== 0 || !got.equals(want)) {
    const show = (bytes) => JSON.stringify(bytes.toString().slice(0, 200));
    console.error(`it ended with status ${status} and printed ${show(got)}, not ${show(want)}`);
    process.exit(1);
  }
  return (user + system) / 1e6;
}

console.log('ready');
process.stdin.resume().on('end', () => {
  let total = 0;
  let runs = 0;
  for (const end = performance.now() + seconds * 1000; runs === 0 || performance.now() < end; runs++) {
    total += once();
  }
  console.log(total / runs);
});
