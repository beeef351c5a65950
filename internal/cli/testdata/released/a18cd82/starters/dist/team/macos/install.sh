#!/bin/sh
# Written by ccfleet for the profile team. Installs the files that a configuration profile cannot carry.
# Run it as root, before the configuration profile arrives.
set -eu
umask 022

usage='usage: install.sh [--guard=FILE] [--guard-sha256=DIGEST] [--prefix=DIR] [--remove]'
needs_guard=true
mcp_sha256=''

managed_mcp() {
	:
}

fail() {
	printf 'install.sh: %s\n' "$1" >&2
	exit 1
}

# Jamf passes the mount point, the computer's name and the user's name first, and then its parameters.
if [ $# -ge 3 ] && [ "$1" = / ]; then shift 3; fi
guard_source='' guard_sha256='' prefix='' remove=false
for argument; do
	case $argument in
	--guard=*) guard_source=${argument#*=} ;;
	--guard-sha256=*) guard_sha256=$(printf %s "${argument#*=}" | tr A-F a-f) ;;
	--prefix=*) prefix=${argument#*=} ;;
	--remove) remove=true ;;
	'') ;;
	*) fail "$usage" ;;
	esac
done
[ -n "$prefix" ] || [ "$(id -u)" -eq 0 ] || fail 'run this as root'

directory="$prefix/Library/Application Support/ClaudeCode"
guard="$prefix/opt/ccfleet/bin/ccfleet-guard"
mcp="$directory/managed-mcp.json"
receipt="$directory/.ccfleet-installed" # names what ccfleet put here; nothing else is ever removed

staged=''
trap 'rm -f "$staged"' EXIT

sha256() { shasum -a 256 <"$1" | cut -d ' ' -f 1; }
has_content() { [ -f "$1" ] && [ -s "$1" ]; }
recorded() { grep -qsxF "$1" "$receipt"; }

# stage DEST copies standard input to a new file beside DEST; place DEST MODE then renames it over DEST.
stage() {
	[ ! -d "$1" ] || fail "$1 is a directory"
	mkdir -p "${1%/*}"
	chmod 755 "${1%/*}"
	[ "$(id -u)" -ne 0 ] || chown 0:0 "${1%/*}"
	staged=$(mktemp "${1%/*}/.ccfleet.XXXXXX")
	cat >"$staged"
}
place() {
	chmod "$2" "$staged"
	mv -f "$staged" "$1"
}

record() {
	recorded "$1" && return
	stage "$receipt" </dev/null
	{ [ ! -f "$receipt" ] || cat "$receipt"; echo "$1"; } >"$staged"
	place "$receipt" 644
}

withdraw() {
	recorded "${1##*/}" || return 0
	rm -f "$1"
	stage "$receipt" </dev/null
	grep -vxF "${1##*/}" "$receipt" >"$staged" || true
	place "$receipt" 644
	[ -s "$receipt" ] || rm -f "$receipt"
	echo "Removed $1"
}

if $remove; then
	withdraw "$mcp"
	withdraw "$guard"
	exit 0
fi

# A guard that this build does not need stays, since the Mac may still have the earlier configuration profile.
if $needs_guard && [ -n "$guard_source" ]; then
	has_content "$guard_source" || fail "$guard_source is not the guard: it is missing or empty"
	stage "$guard" <"$guard_source"
	[ -z "$guard_sha256" ] || [ "$(sha256 "$staged")" = "$guard_sha256" ] || fail "$guard_source does not have the SHA-256 $guard_sha256"
	chmod 755 "$staged"
	[ -n "$prefix" ] || "$staged" --version >/dev/null || fail "$guard_source does not run on this Mac"
	place "$guard" 755
	record ccfleet-guard
	echo "Installed $guard"
elif $needs_guard; then
	if ! has_content "$guard" || [ ! -x "$guard" ]; then
		fail 'the policy needs ccfleet-guard, and blocks every shell command without it; name the binary with --guard=FILE'
	fi
	[ -z "$guard_sha256" ] || [ "$(sha256 "$guard")" = "$guard_sha256" ] || fail "$guard does not have the SHA-256 $guard_sha256"
fi

if [ -n "$mcp_sha256" ]; then
	[ ! -f "$mcp" ] || recorded managed-mcp.json || cp -p "$mcp" "$mcp.before-ccfleet"
	stage "$mcp" </dev/null
	managed_mcp >"$staged"
	[ "$(sha256 "$staged")" = "$mcp_sha256" ] || fail 'this script was changed after it was compiled'
	place "$mcp" 644
	record managed-mcp.json
	echo "Installed $mcp"
else
	withdraw "$mcp"
fi
echo 'Ready for the configuration profile of team.'
