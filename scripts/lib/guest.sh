# What the emulated guests share: a sysroot, kernels and a root file system from Debian's packages,
# and an initramfs with the tests. guest-arm and guest-x86 have the rest, and each sets:
#
#   GUEST           the directory that keeps all this
#   GUEST_ARCH      Debian's name of the architecture, which is also its set in packages.txt
#   GUEST_TRIPLET   the directory of its libraries
#   GUEST_LOADER    its dynamic loader
#   GUEST_BUILD     the build directory, and GUEST_BUILT what the guest gets of it
# shellcheck shell=bash

# What tests can run beside busybox's applets. The libraries of each come along.
GUEST_PROGRAMS=(bash jq perf setpriv strace)
# Libraries that are loaded at run time.
GUEST_LIBRARIES=(libgcc_s.so.1 libpfm.so.4 libtraceevent.so.1 traceevent/plugins/plugin_jbd2.so)
mapfile -tO ${#GUEST_LIBRARIES[@]} GUEST_LIBRARIES < <(sed -n 's/^#define LIBRARY "\(.*\)"/\1/p' "$ROOT/src/on_demand/functions.c")

# apt with a state of its own: the host's packages stay as they are.
guest_apt() {
	local options=(-qq -oAPT::Architecture="$GUEST_ARCH" -oAPT::Architectures="$GUEST_ARCH"
		-oDebug::NoLocking=1 -oDir::State::Lists="$GUEST/apt/lists" -oDir::State::status=/dev/null
		-oDir::Cache="$GUEST/apt/cache" -oAPT::Sandbox::User="$(id -un)")
	[[ -z ${XPERF_GUEST_SOURCES-} ]] ||
		options+=(-oDir::Etc::SourceList="$XPERF_GUEST_SOURCES" -oDir::Etc::SourceParts=/dev/null)
	apt-get "${options[@]}" "$@" </dev/null >&2
}

download_guest_packages() {
	local packages
	mapfile -t packages < <(packages_of "$GUEST_ARCH")
	mkdir -p "$GUEST"/apt/{lists,cache/archives}/partial
	guest_apt update || true
	guest_apt install -y --download-only --no-install-recommends "${packages[@]}" ||
		die "cannot download Debian's $GUEST_ARCH packages; if this machine's package sources lack" \
			"them, set XPERF_GUEST_SOURCES to the absolute path of a sources.list for Debian"
}

unpack_sysroot() {
	local sysroot=$GUEST/sysroot package link
	mkdir -p "$sysroot"/usr/{bin,sbin,lib}
	ln -s usr/bin usr/sbin usr/lib "$sysroot"
	for package in "$GUEST"/apt/cache/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$package" |
			tar -x -C "$sysroot" --keep-directory-symlink --no-same-owner --exclude='./usr/share/[dlm]*'
	done
	# An absolute link would lead to the host's file, or nowhere.
	find "$sysroot" -type l -lname '/*' -print0 | while IFS= read -rd '' link; do
		ln -sfnr "$sysroot$(readlink "$link")" "$link"
	done
}

# copy_to_guest PATH_IN_SYSROOT: with every library that it needs.
copy_to_guest() {
	local source=$GUEST/sysroot/$1 library
	[[ ! -e $GUEST/root/$1 ]] || return 0
	# A native build was linked with the host's libraries.
	[[ -e $source ]] || source=/$1
	install -D "$source" "$GUEST/root/$1"
	for library in $(needed_libraries "$source"); do
		copy_to_guest "usr/lib/$GUEST_TRIPLET/$library"
	done
}

needed_libraries() {
	LC_ALL=C readelf -d "$@" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | sort -u
}

fill_guest_root() {
	local name built
	mapfile -t built < <(cd "$ROOT/$GUEST_BUILD" && find "${GUEST_BUILT[@]}" -type f)
	mkdir -p "$GUEST"/root/{dev,etc,proc,sys,tmp}
	ln -sfn usr/bin usr/lib "$GUEST/root"
	for name in busybox "${GUEST_PROGRAMS[@]}"; do
		copy_to_guest "usr/bin/$name"
	done
	copy_to_guest "$GUEST_LOADER"
	for name in "${GUEST_LIBRARIES[@]}" $(needed_libraries "${built[@]/#/$ROOT/$GUEST_BUILD/}"); do
		copy_to_guest "usr/lib/$GUEST_TRIPLET/$name"
	done
}

# prepare_sysroot COMMAND...: downloads again only when the list of packages changes, and then runs
# the command, while the kernels' modules are still there. It locks $GUEST until the shell ends.
prepare_sysroot() {
	local lock
	mkdir -p "$GUEST"
	exec {lock}>"$GUEST/lock"
	flock "$lock"
	[[ $(packages_of "$GUEST_ARCH") != "$(cat "$GUEST/packages" 2>/dev/null)" ]] || return 0
	command -v apt-get >/dev/null || die "the guest is made from Debian's packages, which takes apt"
	say "downloading the guest's packages into $GUEST"
	rm -rf "${GUEST:?}"/{packages,sysroot,root}
	download_guest_packages
	unpack_sysroot
	"$@"
	rm -rf "$GUEST/apt" "$GUEST/sysroot/usr/lib/modules"
	packages_of "$GUEST_ARCH" >"$GUEST/packages"
}

# archive DIRECTORY
archive() {
	(cd "$1" && find . | cpio --quiet -o -H newc -R 0:0)
}

# list_tests FILE...: a line for each test, with FILE:FUNCTION and the words of the "# on" line above it.
# XPERF_GUEST_TESTS is a regular expression that chooses among the functions.
list_tests() {
	awk -F '(' '/^test_/ && $1 ~ ENVIRON["XPERF_GUEST_TESTS"] { print FILENAME ":" $1 machines }
		{ machines = /^# on / ? substr($0, 5) : "" }' "$@"
}

# make_initramfs SECONDS_PER_TEST FILE:FUNCTION...: writes $stage/initramfs, with whatever the
# caller has put in $stage/root.
# shellcheck disable=SC2154  # the caller sets stage
make_initramfs() {
	local project=$stage/root/xperf
	mkdir -p "$project"/{build,tests}
	(cd "$ROOT/$GUEST_BUILD" && cp -r --parents "${GUEST_BUILT[@]}" "$project/build")
	(cd "$ROOT" && cp -r --parents tests/{guest,x86/*.{sh,bash},cli/*.bash} "$project")
	cp "$ROOT/tests/guest/lib/init" "$stage/root"
	printf '%s\n' "$@" >"$project/arguments"
	chmod -R a+rX "$stage/root"
	{ archive "$GUEST/root" && archive "$stage/root"; } >"$stage/initramfs"
}

# guest_main ACTION ARGUMENT...: calls the script's function of that name.
guest_main() {
	[[ $(type -t "${1-}") == function ]] || { print_usage >&2 && exit 1; }
	cd "$ROOT" || exit
	stage=$(mktemp -d)
	trap 'rm -rf "$stage"' EXIT
	"$@"
}
