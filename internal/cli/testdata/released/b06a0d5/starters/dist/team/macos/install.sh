#!/bin/sh
# Written by ccfleet for the profile team. Installs the files that a configuration profile cannot carry.
# Run it as root, from its place in the build, before the configuration profile arrives.
set -eu
umask 022

usage='usage: install.sh [--guard=FILE] [--guard-sha256=DIGEST] [--arch=amd64|arm64] [--prefix=DIR] [--remove]'
needs_guard=true
mcp_sha256=''

stamp_sha256='e386889b3c0972462de50af98f9dcb70b6070e35bca422df9dd7c3cea48c3e23'

# Each line is a processor, a digest and a path below the root.
programs='
arm64 37edbf0bf33937d3f14d3474ae39c11faccc9195b5f25fb481ba192faab74d91 opt/ccfleet/bin/ccfleet-guard
arm64 b0cc5597194137644299c5c2204d3ba90794da12b134d1f80a98282f4f2873f7 opt/ccfleet/bin/ccfleet'
# Each line is a mode, a digest and a path below the root.
files=''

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
arch=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
for argument; do
	case $argument in
	--guard=*) guard_source=${argument#*=} ;;
	--guard-sha256=*) guard_sha256=$(printf %s "${argument#*=}" | tr A-F a-f) ;;
	--arch=*) arch=${argument#*=} ;;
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
stamp=opt/ccfleet/build.json
here=$(dirname "$0")
built="$here/../../_programs/darwin-$arch"
receipt="$directory/.ccfleet-installed" # names what ccfleet put here; nothing else is ever removed

staged=''
trap 'rm -f "$staged"' EXIT

sha256() { shasum -a 256 <"$1" | cut -d ' ' -f 1; }
has_content() { [ -f "$1" ] && [ -s "$1" ]; }
recorded() { grep -qsxF -e "$1" "$receipt"; }

# The receipt has the programs and the policy by name, and all else by its path below the root.
entry() { case $1 in "$mcp" | "$prefix"/opt/ccfleet/bin/*) echo "${1##*/}" ;; *) echo "${1#"$prefix"/}" ;; esac }
recorded_files() { grep -sE '^(opt/ccfleet/files|Library/Application Support/ClaudeCode)/' "$receipt" | grep -v '/\.\./' || true; }

# each LIST COMMAND runs COMMAND with the three parts of each line.
each() {
	while read -r first second third; do
		[ -z "$first" ] || "$2" "$first" "$second" "$third"
	done <<END_OF_LIST
$1
END_OF_LIST
}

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
	name=$(entry "$1")
	recorded "$name" || return 0
	rm -f "$1"
	stage "$receipt" </dev/null
	grep -vxF -e "$name" "$receipt" >"$staged" || true
	place "$receipt" 644
	[ -s "$receipt" ] || rm -f "$receipt"
	parent=${1%/*}
	while [ "$parent" != "$prefix/opt" ] && [ "$parent" != "${directory%/*}" ] && rmdir "$parent" 2>/dev/null; do parent=${parent%/*}; done
	echo "Removed $1"
}

# withdraw_files removes the shipped files of earlier builds, but not a script that the configuration profile in force still names.
withdraw_files() {
	plist="$prefix/Library/Managed Preferences/com.anthropic.claudecode.plist"
	earlier=$(recorded_files)
	while IFS= read -r file; do
		if [ -z "$file" ] || printf '%s\n' "$files" | cut -d ' ' -f 3- | grep -qxF -e "$file"; then
			continue
		elif ! $remove && [ -f "$plist" ] && [ "${file#opt/}" != "$file" ] &&
			LC_ALL=C tr -d '\000' <"$plist" | LC_ALL=C grep -qF "/$(echo "$file" | cut -d / -f 1-4)"; then
			echo "Kept $prefix/$file, which the earlier configuration profile names. Run this again once that is replaced."
		else
			withdraw "$prefix/$file"
		fi
	done <<END_OF_LIST
$earlier
END_OF_LIST
}

if $remove; then
	files=''
	withdraw "$mcp"
	withdraw_files
	for file in "$guard" "$prefix/opt/ccfleet/bin/ccfleet" "$prefix/$stamp"; do withdraw "$file"; done
	rmdir "$directory" 2>/dev/null || true
	exit 0
fi

# All that the build carries is checked before anything is changed.
require() {
	[ -f "$1" ] || fail "$1 is missing; run this script from its place in the build, or make a package with ccfleet package"
	[ "$(sha256 "$1")" = "$2" ] || fail "$1 is not what ccfleet compiled"
}
require_program() { [ "$1" != "$arch" ] || require "$built/${3##*/}" "$2"; }
require_file() { require "$here/files/$3" "$2"; }
[ -z "$programs" ] || printf '%s\n' "$programs" | grep -q "^$arch " || fail "the build has no programs for darwin-$arch"
if printf '%s\n' "$programs" | grep -q "^$arch .*/ccfleet-guard$"; then
	guard_source="$built/ccfleet-guard" needs_guard=true
fi
each "$programs" require_program
each "$files" require_file
[ -z "$stamp_sha256" ] || require "$here/build.json" "$stamp_sha256"

# put SOURCE PATH MODE keeps a copy of somebody else's instructions, where the client does not read it.
put() {
	name=$(entry "$prefix/$2")
	if [ "${2#opt/}" = "$2" ] && [ -f "$prefix/$2" ] && ! recorded "$name"; then
		cp -p "$prefix/$2" "$directory/$(echo "${2#*/ClaudeCode/}" | tr / -).before-ccfleet"
	fi
	record "$name"
	stage "$prefix/$2" <"$1"
	place "$prefix/$2" "$3"
	echo "Installed $prefix/$2"
}
put_ccfleet() { [ "$1 ${3##*/}" != "$arch ccfleet" ] || put "$built/ccfleet" "$3" 755; }
put_file() { put "$here/files/$3" "$3" "$1"; }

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

each "$programs" put_ccfleet
each "$files" put_file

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
withdraw_files
if [ -n "$stamp_sha256" ]; then put "$here/build.json" "$stamp" 644; else withdraw "$prefix/$stamp"; fi
echo 'Ready for the configuration profile of team.'
