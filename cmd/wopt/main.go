// Command wopt optimizes WebAssembly modules and checks its result.
package main

import "wopt/command"

func main() { command.Main() }
