name: wopt
description: Optimize a WebAssembly module, check that it behaves the same, hold it to budgets, and write the job's summary.
branding: {icon: minimize-2, color: purple}

inputs:
  module:
    description: The module or component to optimize
    required: true
  output:
    description: Where to write it; by default, over the input
  level:
    description: O1, O2, O3, Os or Oz
    default: Oz
  recording:
    description: Files from 'wopt record' to replay, one on each line
  record:
    description: A shell command that runs the module under Node. It is recorded first, and the recording is replayed.
  require-check:
    description: Fail if the check is inconclusive
    default: "true"
  min-coverage:
    description: Fail if the check reaches less than this percentage of the code
  max-size:
    description: Fail if the output is larger, such as 90kB
  max-gzip:
    description: The same, after gzip
  max-brotli:
    description: The same, after brotli
  features:
    description: Fail if the output needs any feature but these, such as sign-ext,bulk-memory
  flags:
    description: More flags for wopt, split at white space
  wopt:
    description: The path of a wopt to use, such as node_modules/.bin/wopt; by default, the action builds its own

outputs:
  size:
    description: The bytes of the output
    value: ${{ steps.optimize.outputs.size }}

runs:
  using: composite
  steps:
    - if: inputs.wopt == ''
      uses: actions/setup-go@v5
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - id: optimize
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/run.sh"
      env:
        INPUT_MODULE: ${{ inputs.module }}
        INPUT_OUTPUT: ${{ inputs.output }}
        INPUT_LEVEL: ${{ inputs.level }}
        INPUT_RECORDING: ${{ inputs.recording }}
        INPUT_RECORD: ${{ inputs.record }}
        INPUT_REQUIRE_CHECK: ${{ inputs.require-check }}
        INPUT_MIN_COVERAGE: ${{ inputs.min-coverage }}
        INPUT_MAX_SIZE: ${{ inputs.max-size }}
        INPUT_MAX_GZIP: ${{ inputs.max-gzip }}
        INPUT_MAX_BROTLI: ${{ inputs.max-brotli }}
        INPUT_FEATURES: ${{ inputs.features }}
        INPUT_FLAGS: ${{ inputs.flags }}
        INPUT_WOPT: ${{ inputs.wopt }}
