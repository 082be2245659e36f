# What tests/peers and the benchmark need of Linux's source: perf's shell tests, a perf for their
# workloads, and a perf to measure against. All are under the GPL, and stay in the cache.
# shellcheck shell=bash

PEERS_SOURCE=linux-source-6.12
RIVAL=$CACHE/bench/$PEERS_SOURCE

# build_perf DIRECTORY VARIABLE...: leaves there `perf`, built with those variables, and its tests as `shell`.
build_perf() (
	mkdir -p "${1%/*}" && work=$(mktemp -d "$1.XXXXXX") || exit
	trap 'rm -rf "$work"' EXIT
	cd "$work" && apt-get -qq -oAPT::Sandbox::User="$(id -un)" download "$PEERS_SOURCE" </dev/null >&2 || exit
	say "building perf from $PEERS_SOURCE in $1"
	dpkg-deb --fsys-tarfile ./*.deb | tar -xO "./usr/src/$PEERS_SOURCE.tar.xz" | xz -dT0 |
		tar -x --strip-components=1 --no-same-owner "$PEERS_SOURCE"/{Makefile,scripts,arch/arm64/tools} \
			"$PEERS_SOURCE"/tools/{arch,build,include,lib,perf,scripts} || exit
	# The kernel's Makefile cannot tell its version with so little of the tree.
	echo "#define PERF_VERSION \"$(dpkg-deb -f ./*.deb Version | cut -d - -f 1)\"" >PERF-VERSION-FILE
	env -u SANITIZE -u STATIC -u CFLAGS -u MAKEFLAGS \
		make -C tools/perf -f Makefile.perf -j "$(nproc)" WERROR=0 "${@:2}" perf </dev/null &>log ||
		{ tail -n 20 log >&2 && exit 1; }
	mkdir kept && mv tools/perf/{perf,tests/shell} kept || exit
	# Another run may have got there first.
	mv -T kept "$1" 2>/dev/null || [[ -x $1/perf ]]
)

# require_perf DIRECTORY PACKAGE_SET VARIABLE...: builds it unless it is there. Fails if Debian's package is not to be had.
require_perf() {
	"$1/perf" check feature libtraceevent &>/dev/null && return
	[[ $(LC_ALL=C apt-cache policy "$PEERS_SOURCE" 2>/dev/null) == *'Candidate: '[0-9]* ]] || return
	require_packages "$2"
	rm -rf "$1"
	# The package lists may name a version that has been replaced.
	build_perf "$1" "${@:3}" || { apt_as_root update && build_perf "$1" "${@:3}"; } ||
		die "cannot build perf from $PEERS_SOURCE"
}

# Exports XPERF_PERF_TESTS. Debian's own build is stripped, and the tests look for the workloads' symbols.
# This one keeps the libraries that commands and options depend on, as xperf's option tables are held against it.
require_perf_tests() {
	local directory=$CACHE/peers/$PEERS_SOURCE without=(CAPSTONE DEMANGLE JEVENTS JVMTI
		LIB{AUDIT,BABELTRACE,BPF,CAP,CRYPTO,DEBUGINFOD,LLVM,NUMA,PERL,PFM4,PYTHON,UNWIND} SDT SHELLCHECK SLANG)
	without=("${without[@]/#/NO_}")
	if require_perf "$directory" peers EXTRA_CFLAGS='-O0 -g0' "${without[@]/%/=1}"; then
		export XPERF_PERF_TESTS=$directory
	else
		say "this machine's package sources lack $PEERS_SOURCE, so perf's tests will skip"
	fi
}

# The benchmark's second rival: perf's own -O3, and the libraries of Debian's package of that version.
require_rival_perf() {
	local without=(CAPSTONE JVMTI LIB{AUDIT,CAP,CRYPTO,LLVM,PFM4} SHELLCHECK)
	without=("${without[@]/#/NO_}")
	require_perf "$RIVAL" rival EXTRA_CFLAGS=-g0 CORESIGHT=1 BUILD_BPF_SKEL=0 \
		PYTHON=/usr/bin/python3 "${without[@]/%/=1}" ||
		say "this machine's package sources lack $PEERS_SOURCE, so the installed perf is the only rival"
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
