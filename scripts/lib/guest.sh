# Prepares the emulated arm64 guest: a sysroot, a kernel and a root file system from Debian's
# packages, kept in $GUEST, and xperf built against that sysroot.
# shellcheck shell=bash

GUEST=$CACHE/guest
GUEST_BUILD=build/guest
# What tests can run beside busybox's applets. The libraries of each come along.
GUEST_PROGRAMS=(bash jq perf setpriv strace)
# Libraries that are loaded at run time.
GUEST_LIBRARIES=(libgcc_s.so.1 libpfm.so.4 libtraceevent.so.1 traceevent/plugins/plugin_jbd2.so)

# apt for arm64, with a state of its own: the host's packages stay as they are.
guest_apt() {
	local options=(-qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64 -oDebug::NoLocking=1
		-oDir::State::Lists="$GUEST/apt/lists" -oDir::State::status=/dev/null
		-oDir::Cache="$GUEST/apt/cache" -oAPT::Sandbox::User="$(id -un)")
	[[ -z ${XPERF_GUEST_SOURCES-} ]] ||
		options+=(-oDir::Etc::SourceList="$XPERF_GUEST_SOURCES" -oDir::Etc::SourceParts=/dev/null)
	apt-get "${options[@]}" "$@" </dev/null >&2
}

download_guest_packages() {
	local packages
	mapfile -t packages < <(packages_of arm64)
	mkdir -p "$GUEST"/apt/{lists,cache/archives}/partial
	guest_apt update || true
	guest_apt install -y --download-only --no-install-recommends "${packages[@]}" ||
		die "cannot download Debian's arm64 packages; if this machine's package sources lack" \
			"them, set XPERF_GUEST_SOURCES to the absolute path of a sources.list for Debian"
}

unpack_sysroot() {
	local sysroot=$GUEST/sysroot package link
	mkdir -p "$sysroot"/usr/{bin,sbin,lib}
	ln -s usr/bin usr/sbin usr/lib "$sysroot"
	for package in "$GUEST"/apt/cache/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$package" |
			tar -x -C "$sysroot" --keep-directory-symlink --no-same-owner \
				--exclude='./usr/share/[dlm]*' --exclude='*/lib/modules'
	done
	# An absolute link would lead to the host's file, or nowhere.
	find "$sysroot" -type l -lname '/*' -print0 | while IFS= read -rd '' link; do
		ln -sfnr "$sysroot$(readlink "$link")" "$link"
	done
}

# copy_to_guest PATH_IN_SYSROOT: with every library that it needs.
copy_to_guest() {
	local library
	[[ ! -e $GUEST/root/$1 ]] || return 0
	install -D "$GUEST/sysroot/$1" "$GUEST/root/$1"
	for library in $(needed_libraries "$GUEST/sysroot/$1"); do
		copy_to_guest "usr/lib/aarch64-linux-gnu/$library"
	done
}

needed_libraries() {
	LC_ALL=C readelf -d "$@" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | sort -u
}

fill_guest_root() {
	local name
	mkdir -p "$GUEST"/root/{dev,etc,proc,sys,tmp}
	ln -sfn usr/bin usr/lib "$GUEST/root"
	for name in busybox "${GUEST_PROGRAMS[@]}"; do
		copy_to_guest "usr/bin/$name"
	done
	copy_to_guest usr/lib/ld-linux-aarch64.so.1
	for name in "${GUEST_LIBRARIES[@]}" $(needed_libraries "$GUEST_BUILD"/{xperf,tools/*,workloads/*}); do
		copy_to_guest "usr/lib/aarch64-linux-gnu/$name"
	done
}

# Downloads again only when the list of packages changes.
prepare_sysroot() {
	[[ $(packages_of arm64) != "$(cat "$GUEST/packages" 2>/dev/null)" ]] || return 0
	command -v apt-get >/dev/null || die "the guest is made from Debian's packages, which takes apt"
	say "downloading the guest's packages into $GUEST"
	rm -rf "${GUEST:?}"/{packages,sysroot,root}
	download_guest_packages
	unpack_sysroot
	rm -rf "$GUEST/apt"
	packages_of arm64 >"$GUEST/packages"
}

build_guest() (
	mkdir -p "$GUEST"
	exec {lock}>"$GUEST/lock"
	flock "$lock"
	prepare_sysroot
	export PKG_CONFIG_SYSROOT_DIR=$GUEST/sysroot PKG_CONFIG_PATH=''
	export PKG_CONFIG_LIBDIR=$GUEST/sysroot/usr/lib/aarch64-linux-gnu/pkgconfig
	build BUILD=$GUEST_BUILD CFLAGS='-O1 -g1' CPPFLAGS= LDFLAGS= all tools workloads \
		CC="clang --target=aarch64-linux-gnu --sysroot=$GUEST/sysroot -fuse-ld=lld -Qunused-arguments"
	fill_guest_root
)
