# Written by ccfleet. Since 24.04, Ubuntu lets a program make user namespaces only if an AppArmor profile says so,
# and without them the client's sandbox can run no command.
#
# ccfleet_apparmor present|absent ROOT prints a line if it changes anything. ROOT is empty for this machine.
# Below any other root it only writes or removes the file, and leaves the running kernel alone.
ccfleet_apparmor() {
	root=$2
	directory=$root/etc/apparmor.d
	own=$directory/ccfleet-bwrap
	other=$(grep -lsE '^[^#]*/usr/bin/bwrap"?[[:space:]][^#]*\{' "$directory"/* | while IFS= read -r file; do
		[ "$file" = "$own" ] || [ -L "$directory/disable/${file##*/}" ] || printf '%s\n' "$file"
	done | head -n 1)

	# Two profiles for one program conflict, so the distribution's or the administrator's wins.
	if [ "$1" = present ] && [ -z "$other" ] && { [ -f "$own" ] || ccfleet_restricted; }; then
		profile='# Written by ccfleet, so that the sandbox of Claude Code can make user namespaces.
abi <abi/4.0>,
include <tunables/global>

profile bwrap /usr/bin/bwrap flags=(unconfined) {
  userns,

  include if exists <local/bwrap>
}'
		if [ "$(cat "$own" 2>/dev/null)" != "$profile" ]; then
			(umask 022 && mkdir -p "$directory" && printf '%s\n' "$profile" >"$own") || return
			echo "Installed $own"
		fi
		ccfleet_load --replace "$own"
	elif [ -f "$own" ]; then
		if [ -n "$other" ]; then ccfleet_load --replace "$other"; else ccfleet_load --remove "$own"; fi
		rm -f "$own"
		echo "Removed $own"
	fi
}

# A tree that is not running has only its release to tell by.
ccfleet_restricted() {
	if [ -d "$root/proc/sys/kernel" ]; then
		grep -qsx 1 "$root/proc/sys/kernel/apparmor_restrict_unprivileged_userns" && [ -d "$directory" ]
	else
		grep -qsE '^ID="?ubuntu"?$' "$root/etc/os-release" && grep -qE '^VERSION_ID="?(2[4-9]|[3-9][0-9])\.' "$root/etc/os-release"
	fi
}

ccfleet_load() {
	if [ -z "$root" ] && ! ischroot 2>/dev/null && aa-enabled --quiet 2>/dev/null; then
		apparmor_parser --skip-cache "$1" "$2" || echo "AppArmor did not take $1 $2" >&2
	fi
}
