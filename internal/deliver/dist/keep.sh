# These keep the files that an installation replaces, and put them back.
# ROOT is the machine's root with no final slash. MANAGED, the client's directory, and each PATH lie below it.

ccfleet_exists() { [ -e "$1" ] || [ -L "$1" ]; }

# ccfleet_owns ROOT MANAGED PATH goes by the receipt of a script or of the Ansible role, and otherwise by a package's stamp.
# The receipt has the programs and the policy by name.
ccfleet_owns() {
	case $3 in opt/ccfleet/build.json | opt/ccfleet/isolated) return 0 ;; esac
	if [ -f "$1/$2/.ccfleet-installed" ]; then
		case $3 in "$2"/managed-*.json | opt/ccfleet/bin/*) set -- "$1" "$2" "${3##*/}" ;; esac
		grep -qxF -e "$3" "$1/$2/.ccfleet-installed"
	else
		grep -qsF -e "\"path\": \"$3\"," "$1/opt/ccfleet/build.json"
	fi
}

# ccfleet_keep ROOT MANAGED PATH... copies each file that is not ccfleet's to PATH.before-ccfleet. An older copy gets a number.
ccfleet_keep() (
	root=$1 managed=$2
	shift 2
	for path; do
		if ! ccfleet_exists "$root/$path" || ccfleet_owns "$root" "$managed" "$path"; then continue; fi
		copy=$root/$path.before-ccfleet number=1
		while ccfleet_exists "$copy.$number"; do number=$((number + 1)); done
		if ccfleet_exists "$copy"; then mv "$copy" "$copy.$number" || exit; fi
		cp -RPp "$root/$path" "$copy" || exit
		echo "Kept $root/$path as ${copy##*/}"
	done
)

# ccfleet_restore DIR... puts back each copy below those directories whose place is free.
ccfleet_restore() {
	for ccfleet_dir; do
		for ccfleet_path in "$ccfleet_dir"/* "$ccfleet_dir"/.[!.]*; do
			if [ "${ccfleet_path##*.}" != before-ccfleet ]; then
				if [ -d "$ccfleet_path" ]; then ccfleet_restore "$ccfleet_path"; fi
			elif ! ccfleet_exists "${ccfleet_path%.*}"; then
				mv "$ccfleet_path" "${ccfleet_path%.*}"
				echo "Restored ${ccfleet_path%.*}"
			fi
		done
	done
}
