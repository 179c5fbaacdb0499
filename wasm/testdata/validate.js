// Reads length-prefixed modules from stdin, and prints "valid" or the error for each.
const fs = require("node:fs");

function read(length) {
  const bytes = Buffer.allocUnsafe(length);
  for (let got = 0, n; got < length; got += n) {
    n = fs.readSync(0, bytes, got, length - got);
    if (n === 0) process.exit();
  }
  return bytes;
}

for (;;) {
  const bytes = read(read(4).readUInt32LE());
  let verdict = "valid";
  try {
    if (!WebAssembly.validate(bytes)) new WebAssembly.Module(bytes);
  } catch (error) {
    verdict = JSON.stringify(error.message);
  }
  fs.writeSync(1, verdict + "\n");
}
