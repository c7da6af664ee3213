# shellcheck shell=bash
# Sourced by every check: moves to the repository and installs tools on demand.
# Tools and models are kept in $cache between runs; $work is removed on exit.
set -euo pipefail

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${DECREE_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/decree-ci}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
mkdir -p "$cache"
cd "$repo"
export CGO_ENABLED=0

fail() {
	echo "FAIL: $*" >&2
	exit 1
}

# need_apt PACKAGE... installs the Debian packages that are missing.
need_apt() {
	local package missing=()
	for package in "$@"; do
		dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0
	apt-get -qq update
	DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# need_conda NAME SPEC installs a conda-forge package into $cache/NAME.
need_conda() {
	[ "$(cat "$cache/$1/.spec" 2>/dev/null)" != "$2" ] || return 0
	rm -rf "${cache:?}/$1"
	micromamba create -q -y -p "$cache/$1" -c conda-forge "$2" >/dev/null
	echo "$2" >"$cache/$1/.spec"
}

# need_npm NAME ARGUMENT... runs npm install in $cache/NAME.
need_npm() {
	local folder=$cache/$1
	shift
	[ "$(cat "$folder/.spec" 2>/dev/null)" != "$*" ] || return 0
	rm -rf "$folder"
	mkdir -p "$folder"
	npm install --prefix "$folder" --no-audit --no-fund --loglevel=error "$@" >/dev/null
	echo "$*" >"$folder/.spec"
}

# build_decree builds the binary as $work/bin/decree.
build_decree() {
	go build -o "$work/bin/decree" .
}

# expect STATUS PATTERN COMMAND... runs a command, and checks its status and that its output matches.
expect() {
	local want=$1 pattern=$2 status=0
	shift 2
	"$@" >"$work/output" 2>&1 || status=$?
	[ "$status" -eq "$want" ] || fail "$* ended with $status, not $want: $(tail -20 "$work/output")"
	grep -aqE -- "$pattern" "$work/output" || fail "$* did not print /$pattern/: $(tail -20 "$work/output")"
}
