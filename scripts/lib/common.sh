# Sourced by every script: where things are, messages, and the packages of packages.txt.
# shellcheck shell=bash disable=SC2034  # the variables are for the scripts

ROOT=$(CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
CACHE=${XDG_CACHE_HOME:-${HOME:-/var/tmp}/.cache}/xperf-dev

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit 1
}

# Prints the comment at the top of the running script.
print_usage() {
	sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

# packages_of SET...: one entry a line.
packages_of() {
	local entries
	entries=$(awk -v sets=" $* " 'NF && index(sets, " " $1 " ") {
		for (i = 2; i <= NF; i++) if (!seen[$i]++) print $i }' "$ROOT/scripts/lib/packages.txt")
	[[ $entries != *'{gcc}'* ]] || entries=${entries//'{gcc}'/$(gcc -dumpversion)}
	printf '%s\n' "${entries//'{kernel}'/$(uname -r)}"
}

# missing_packages SET...
missing_packages() {
	awk -F '|' 'FILENAME == ARGV[1] { if (sub(/^installed /, "")) have[$0]; next }
		{ for (i = 1; i <= NF; i++) if ($i in have) next; print }' \
		<(dpkg-query -W -f '${db:Status-Status} ${Package}\n') <(packages_of "$@")
}

# first_available A|B|...
first_available() {
	local name
	if [[ $1 == *'|'* ]]; then
		for name in ${1//|/ }; do
			[[ $(LC_ALL=C apt-cache policy "^${name//+/[+]}\$") == *'Candidate: '[0-9]* ]] && break
		done
	fi
	printf '%s\n' "${name:-$1}"
}

apt_as_root() {
	local command=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@")
	((EUID == 0)) || command=(sudo "${command[@]}")
	"${command[@]}" </dev/null >&2
}

install_packages() {
	local entry names=()
	for entry; do
		names+=("$(first_available "$entry")")
	done
	apt_as_root install -y --no-install-recommends --no-remove "${names[@]}"
}

# Ubuntu's perf is a wrapper that refuses to run on a kernel that it has no package for.
find_working_perf() {
	local perf
	for perf in /usr/lib/linux-tools/*/perf; do
		[[ ! -x $perf ]] || perf --version &>/dev/null || PATH=${perf%/*}:$PATH
	done
}

# require_packages SET...: installs what is missing. Where it may not, it names the packages and
# returns, since their contents may be there by other means. It leaves stdin and stdout alone.
require_packages() {
	local missing
	if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
		say "this needs your distribution's equivalents of the Debian packages" \
			"$(packages_of "$@" | cut -d '|' -f 1 | xargs)"
		return
	fi
	mapfile -t missing < <(missing_packages "$@")
	if ((${#missing[@]})); then
		say "installing ${missing[*]%%|*}"
		if ((EUID != 0)) && ! { command -v sudo >/dev/null && sudo true </dev/null; }; then
			say "that takes root; have this run: apt-get install ${missing[*]%%|*}"
		elif ! install_packages "${missing[@]}" 2>/dev/null; then
			# One unreachable source fails the update, though the others were read.
			apt_as_root update || true
			install_packages "${missing[@]}" || die "cannot install ${missing[*]%%|*}"
		fi
	fi
	find_working_perf
}

# unpack_from_packages PATH NAME PACKAGE...: moves that path of the packages to $XPERF_PROGRAMS/NAME. None of
# their scripts runs.
unpack_from_packages() (
	mkdir -p "$XPERF_PROGRAMS" && work=$(mktemp -d "$XPERF_PROGRAMS/.XXXXXX") || exit
	trap 'rm -rf "$work"' EXIT
	cd "$work" && apt-get -qq -oAPT::Sandbox::User="$(id -un)" download "${@:3}" </dev/null >&2 || exit
	for file in ./*.deb; do
		dpkg-deb -x "$file" root || exit
	done
	mv -T "root/$1" "$XPERF_PROGRAMS/$2"
)

# Unless they are installed, unpacks the packages of the set `whole` as $XPERF_PROGRAMS/usr.
require_whole_packages() {
	local entry names=()
	[[ ! -d $XPERF_PROGRAMS/usr ]] && command -v apt-get >/dev/null && [[ $(missing_packages whole) ]] ||
		return 0
	for entry in $(packages_of whole); do
		names+=("$(first_available "$entry")")
	done
	say "unpacking ${names[*]} in $XPERF_PROGRAMS"
	unpack_from_packages usr usr "${names[@]}" || say "${names[*]} are missing, so their tests will skip"
}

# Fetches the programs of the sets `program` and `whole` that are missing. Their tests skip without them.
require_programs() {
	local entry name
	export XPERF_PROGRAMS=$CACHE/programs
	for entry in $(packages_of program); do
		name=${entry%%|*}
		if command -v "$name" >/dev/null || [[ -x $XPERF_PROGRAMS/$name ]]; then
			continue
		elif command -v apt-get >/dev/null; then
			say "unpacking $name in $XPERF_PROGRAMS"
			unpack_from_packages "usr/bin/$name" "$name" "$(first_available "$entry")" && continue
		fi
		say "$name is missing, so its tests will skip"
	done
	require_whole_packages
	# Python names its functions from 3.12 on, and Debian 12 has 3.11.
	[[ -x $XPERF_PROGRAMS/python/bin/python3 ]] ||
		python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))' ||
		micromamba create -qy -p "$XPERF_PROGRAMS/python" -c conda-forge python=3.13 </dev/null >&2 ||
		say "Python 3.12 is missing, and micromamba could not fetch it, so its tests will skip"
}

# jq 1.6 takes 25 ms to start and later ones 3, and the tests start it thousands of times.
prefer_quick_jq() {
	local directory=$CACHE/programs/jq
	[[ $(jq --version 2>/dev/null) == jq-1.6 ]] || return 0
	[[ -x $directory/bin/jq ]] ||
		micromamba create -qy -p "$directory" -c conda-forge jq=1.7.1 </dev/null >&2 ||
		say "micromamba could not fetch a newer jq, so the tests will take longer"
	PATH=$directory/bin:$PATH
}

# Runs make in the checkout, off stdin and stdout.
build() {
	make -s --no-print-directory -C "$ROOT" "$@" </dev/null >&2
}
