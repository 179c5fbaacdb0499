# Runs the repository's own action on the example.
name: action
on: [push, pull_request]
permissions: {contents: read}
jobs:
  example:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - id: wopt
        uses: ./
        with:
          module: examples/tokens/tokens.wasm
          output: tokens.opt.wasm
          min-coverage: 90
          max-size: 1.5kB
      - run: test "$(wc -c <tokens.opt.wasm)" -eq "$SIZE"
        env:
          SIZE: ${{ steps.wopt.outputs.size }}
