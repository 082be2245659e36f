# What tests/peers needs of Linux's source: perf's shell tests, and a perf for their workloads. Both
# are under the GPL, and stay in the cache.
# shellcheck shell=bash

PEERS_SOURCE=linux-source-6.12

# Debian's own build is stripped, and the tests look for the workloads' symbols. It keeps the libraries
# that commands and options depend on, as xperf's option tables are held against it.
build_reference_perf() {
	local without=(CAPSTONE DEMANGLE JEVENTS JVMTI LIB{AUDIT,BABELTRACE,BPF,CAP,CRYPTO}
		LIB{DEBUGINFOD,LLVM,NUMA,PERL,PFM4,PYTHON,UNWIND} SDT SHELLCHECK SLANG)
	without=("${without[@]/#/NO_}")
	env -u SANITIZE -u STATIC -u CFLAGS -u MAKEFLAGS \
		make -C "$1" -f Makefile.perf -j "$(nproc)" WERROR=0 EXTRA_CFLAGS='-O0 -g0' "${without[@]/%/=1}" perf
}

# unpack_perf_tests DIRECTORY: leaves `shell` and `perf` there.
unpack_perf_tests() (
	mkdir -p "${1%/*}" && work=$(mktemp -d "$1.XXXXXX") || exit
	trap 'rm -rf "$work"' EXIT
	cd "$work" && apt-get -qq -oAPT::Sandbox::User="$(id -un)" download "$PEERS_SOURCE" </dev/null >&2 || exit
	say "building perf from $PEERS_SOURCE in $1"
	dpkg-deb --fsys-tarfile ./*.deb | tar -xO "./usr/src/$PEERS_SOURCE.tar.xz" | xz -dT0 |
		tar -x --strip-components=1 --no-same-owner "$PEERS_SOURCE"/{Makefile,scripts,arch/arm64/tools} \
			"$PEERS_SOURCE"/tools/{arch,build,include,lib,perf,scripts} || exit
	build_reference_perf tools/perf </dev/null &>log || { tail -n 20 log >&2 && exit 1; }
	mkdir kept && mv tools/perf/{perf,tests/shell} kept || exit
	# Another run may have got there first.
	mv -T kept "$1" 2>/dev/null || [[ -x $1/perf ]]
)

# Exports XPERF_PERF_TESTS, that directory, unless Debian's package is not to be had.
require_perf_tests() {
	local directory=$CACHE/peers/$PEERS_SOURCE
	if "$directory/perf" check feature libtraceevent &>/dev/null; then
		:
	elif [[ $(LC_ALL=C apt-cache policy "$PEERS_SOURCE" 2>/dev/null) != *'Candidate: '[0-9]* ]]; then
		say "this machine's package sources lack $PEERS_SOURCE, so perf's tests will skip"
		return
	else
		rm -rf "$directory"
		# The package lists may name a version that has been replaced.
		unpack_perf_tests "$directory" || { apt_as_root update && unpack_perf_tests "$directory"; } ||
			die "cannot take perf's tests from $PEERS_SOURCE"
	fi
	export XPERF_PERF_TESTS=$directory
}

# Three clients go to $XPERF_PROGRAMS: hotspot's package would bring a desktop along, only
# conda-forge has one of samply, and only npm has speedscope. Their tests skip without them.
require_clients() {
	[[ -x $XPERF_PROGRAMS/hotspot-perfparser ]] ||
		unpack_from_packages "usr/lib/$(gcc -print-multiarch)/libexec/hotspot-perfparser" \
			hotspot-perfparser hotspot || say "hotspot is missing, so its test will skip"
	command -v samply >/dev/null || [[ -x $XPERF_PROGRAMS/samply/bin/samply ]] ||
		micromamba create -qy -p "$XPERF_PROGRAMS/samply" -c conda-forge samply </dev/null >&2 ||
		say "samply is missing, and micromamba could not fetch it, so its test will skip"
	command -v npm >/dev/null || require_packages npm
	[[ -d $XPERF_PROGRAMS/speedscope/node_modules/speedscope ]] ||
		npm install --silent --ignore-scripts --prefix "$XPERF_PROGRAMS/speedscope" speedscope@1.25.0 </dev/null >&2 ||
		say "speedscope is missing, and npm could not fetch it, so its test will skip"
}
