#!/usr/bin/env bash
# The step of action.yml, which gives it each input as a variable. Its exit code is wopt's.
set -euo pipefail

work=$(mktemp -d "${RUNNER_TEMP:-/tmp}/wopt.XXXXXX")
trap 'rm -rf "$work"' EXIT

# fail CODE MESSAGE ends the step. The summary gets the message indented, so that no markup in it is active.
fail() {
	printf '### wopt failed\n\n    %s\n' "${2//$'\n'/$'\n'    }" >>"$GITHUB_STEP_SUMMARY"
	printf '%s\n' "$2" >&2
	exit "$1"
}

[[ -n ${INPUT_MODULE:-} ]] || fail 2 "the input 'module' is empty"
[[ ${INPUT_LEVEL:-} =~ ^-?O[0-4sz]$ ]] || fail 2 "the input 'level' must be O1, O2, O3, Os or Oz, not '${INPUT_LEVEL:-}'"
[[ ${INPUT_REQUIRE_CHECK:-} =~ ^(true|false)$ ]] || fail 2 "the input 'require-check' must be true or false"

wopt=${INPUT_WOPT:-}
if [[ -z $wopt ]]; then
	go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$work/" ./cmd/wopt
	wopt=$work/wopt
fi

output=${INPUT_OUTPUT:-$INPUT_MODULE}
args=("$INPUT_MODULE" -o "$output" "-${INPUT_LEVEL#-}" --markdown)

# option FLAG VALUE adds the flag, unless the value is empty.
option() {
	[[ -z $2 ]] || args+=("$1=$2")
}
option --min-coverage "${INPUT_MIN_COVERAGE:-}"
option --max-size "${INPUT_MAX_SIZE:-}"
option --max-gzip "${INPUT_MAX_GZIP:-}"
option --max-brotli "${INPUT_MAX_BROTLI:-}"
option --features "${INPUT_FEATURES:-}"
[[ $INPUT_REQUIRE_CHECK == false ]] || args+=(--require-check)
while read -r file; do
	option --recording "${file%$'\r'}"
done <<<"${INPUT_RECORDING:-}"

if [[ -n ${INPUT_RECORD:-} ]]; then
	"$wopt" record "$INPUT_MODULE" -o "$work/host.recording" -- bash -e -c "$INPUT_RECORD" ||
		fail $? "the command in 'record' failed, or never ran the module; see the log"
	option --recording "$work/host.recording"
fi

set -f # a flag may hold a *
for flag in ${INPUT_FLAGS:-}; do
	args+=("${flag%$'\r'}")
done

code=0
"$wopt" "${args[@]}" >"$work/report" 2>"$work/messages" || code=$?
[[ -s $work/report ]] || fail "$((code ? code : 2))" "$(<"$work/messages")"
cat "$work/messages" >&2
cat "$work/report" >>"$GITHUB_STEP_SUMMARY"
if ((code == 0)); then
	echo "size=$(($(wc -c <"$output")))" >>"$GITHUB_OUTPUT"
fi
exit "$code"
