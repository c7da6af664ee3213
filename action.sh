#!/usr/bin/env bash
# The work of action.yml: build decree, fetch what the checkout left out, and run the gate.
set -euo pipefail

fail() {
	echo "::error::$*"
	exit 2
}

base=${BASE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}
[ -n "$base" ] || fail "decree needs a base: run it on pull_request or merge_group, or give the input base"
[[ $base != -* ]] || fail "the input base must be a branch or a commit"
arguments=(check --base "$base" --github)
case ${STRICT:-true} in
true) arguments+=(--strict) ;;
false) ;;
*) fail "the input strict must be true or false" ;;
esac
while read -r report; do
	[ -z "$report" ] || arguments+=("--tests=$report")
done <<<"${TESTS:-}"
while read -r report; do
	[ -z "$report" ] || arguments+=("--tests-before=$report")
done <<<"${TESTS_BEFORE:-}"

# The project's own go.work, flags and Go version are not decree's.
decree=$(mktemp -d "${RUNNER_TEMP:-/tmp}/decree.XXXXXX")/decree.exe
env -u GOOS -u GOARCH GOWORK=off GOFLAGS= GOTOOLCHAIN=auto CGO_ENABLED=0 \
	go -C "$GITHUB_ACTION_PATH" build -buildvcs=false -o "$decree" .

wanted=$base
[[ $base != origin/* ]] || wanted=+refs/heads/${base#origin/}:refs/remotes/$base
has_base() { git rev-parse --quiet --verify "$base^{commit}" >/dev/null; }
if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
	git fetch --quiet --no-tags --unshallow origin "$(git rev-parse HEAD)"
fi
has_base || git fetch --quiet --no-tags origin "$wanted"
if git config --get-regexp '^remote\..*\.promisor$' >/dev/null; then
	git diff --stat "$(git merge-base "$base" HEAD)" >/dev/null # a partial clone fetches the old files for this
fi

exec "$decree" "${arguments[@]}"
