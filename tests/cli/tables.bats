#!/usr/bin/env bats
# xperf tables install

load common
load sysfs

setup() {
	common_setup
	export XDG_DATA_DIRS=$PWD/system
	EVENTS=$HOME/.local/share/xperf/events
	use_sysfs sapphirerapids
}

# make_kernel DIRECTORY CODE
make_kernel() {
	local arch=$1/tools/perf/pmu-events/arch

	mkdir -p "$arch/x86/model"
	echo 'GenuineIntel-6-8F,v1,model,core' >"$arch/x86/mapfile.csv"
	echo "[{\"EventName\": \"MY.EVENT\", \"EventCode\": \"$2\"}]" >"$arch/x86/model/a.json"
	echo '{}' >"$1/unrelated.json"
}

make_perfmon() {
	mkdir -p "$1/SPR"
	echo 'GenuineIntel-6-8F,V1,/SPR/core.json,core,,,' >"$1/mapfile.csv"
	echo "{\"Events\": [{\"EventName\": \"MY.EVENT\", \"EventCode\": \"$2\"}]}" >"$1/SPR/core.json"
}

installed_code() {
	xperf stat --dry-run -e my.event | jq -r .config
}

@test "tables bring what list and --td-level said they would" {
	provoke 'nothing on this machine matches' 'xperf tables install' xperf list my.event
	make_kernel linux 0x11
	xperf tables install linux
	remedied xperf list my.event
	require_corpus
	provoke 'only level 1 of top-down is built in' 'xperf tables install' xperf stat --td-level 3 --dry-run
	cp -r "$CORPUS/vendor-json/linux/arch/x86" linux/tools/perf/pmu-events/arch
	xperf tables install linux
	remedied xperf stat --td-level 3 --dry-run
}

@test "a kernel tree and then its tarball install, each in place of the last" {
	make_kernel 'my linux' 0x11
	xperf tables install 'my linux'
	assert_equal "$(installed_code)" 0x11
	touch "$EVENTS/linux/x86/model/stale.json"
	make_kernel linux-9.1 0x12
	tar -czf a:b.tar.gz --force-local linux-9.1
	xperf tables install a:b.tar.gz
	assert_equal "$(installed_code)" 0x12
	assert_equal "$(find "$EVENTS" -type f -printf '%P\n' | sort | xargs)" \
		'linux/x86/mapfile.csv linux/x86/model/a.json'
}

@test "a perfmon checkout and its tarball install into XDG_DATA_HOME" {
	export XDG_DATA_HOME=$PWD/data
	make_perfmon perfmon 0x21
	xperf tables install perfmon
	assert_equal "$(installed_code)" 0x21
	make_perfmon perfmon 0x22
	tar -cf perfmon.tar perfmon
	xperf tables install perfmon.tar
	assert_equal "$(installed_code)" 0x22
	[[ -f data/xperf/events/perfmon/mapfile.csv ]]
}

@test "a bad source is refused, and the installed tables stay" {
	make_kernel linux 0x11
	xperf tables install linux
	mkdir empty
	tar -cf empty.tar empty
	tar -czf - linux | head -c -40 >cut.tar.gz
	for case in 'missing:does not exist' 'empty:no event tables' 'empty.tar:no event tables' \
		'cut.tar.gz:cannot unpack'; do
		run -1 xperf tables install "${case%:*}"
		assert_contains "$output" "${case#*:}"
	done
	assert_equal "$(installed_code)" 0x11
	assert_equal "$(ls -A "$EVENTS")" linux
	run -1 xperf tables instal
	assert_contains "$output" 'xperf tables install'
}

@test "without a source the newest linux-source package is downloaded" {
	require_command dpkg-deb
	make_kernel linux-source-99.10 0x31
	mkdir -p bin package/DEBIAN package/usr/src
	chmod 755 package/DEBIAN
	tar -czf package/usr/src/linux-source-99.10.tar.gz linux-source-99.10
	printf '%s\n' 'Package: linux-source-99.10' 'Version: 1' 'Architecture: all' 'Maintainer: none' \
		'Description: test' >package/DEBIAN/control
	dpkg-deb -Zgzip -b package linux-source-99.10.deb
	printf '#!/bin/sh\nprintf "linux-source-%%s - source\\n" 99.10 99.9\n' >bin/apt-cache
	# shellcheck disable=SC2016  # for the stand-in to expand
	printf '#!/bin/sh\n[ "$1" = download ] && cp "$HOME/$2.deb" .\n' >bin/apt-get
	chmod +x bin/*
	PATH=$PWD/bin:$PATH xperf tables install
	assert_equal "$(installed_code)" 0x31
}
