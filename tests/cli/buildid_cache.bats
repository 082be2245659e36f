#!/usr/bin/env bats
# xperf buildid-cache and --buildid-dir.

load common
load names

id_of() {
	xperf buildid-list -i "$1"
}

@test "each tool lists and removes what the other has added" {
	require_perf
	build_spinner one first
	build_spinner two second -Wl,--build-id=md5
	xperf buildid-cache -a one
	perf buildid-cache -a two
	expected=$(printf '%s\n' "$(id_of one) $PWD/one" "$(id_of two) $PWD/two" | sort)
	assert_equal "$(xperf buildid-cache -l | sort)" "$expected"
	assert_equal "$(perf buildid-cache -l | sort)" "$expected"
	perf buildid-cache -r one
	xperf buildid-cache -r two
	assert_empty "$(xperf buildid-cache -l)$(find .debug -type f)"
}

@test "builds of one path stay apart, are copies, and are purged together" {
	build_spinner app first
	first=$(id_of app)
	cp app former
	xperf --buildid-dir cache buildid-cache -a app
	build_spinner newer second
	cat newer >app
	xperf --buildid-dir=cache buildid-cache -a app,"$WORKLOADS/split"
	cmp former "cache/.build-id/${first:0:2}/${first:2}/elf"
	assert_equal "$(xperf --buildid-dir cache buildid-cache -l | grep -c "$PWD/app")" 2
	assert_matches "$(xperf --buildid-dir cache buildid-cache -p app -l)" '^[0-9a-f]+ [^ ]*/split$'
	xperf --buildid-dir cache buildid-cache -P
	assert_empty "$(find cache -mindepth 1 ! -name .build-id)"
	[[ ! -e .debug ]]
}

@test "-a keeps a copy that is there, and -u replaces it" {
	build_spinner app spinning
	strip -o stripped app
	xperf buildid-cache -a stripped
	xperf buildid-cache -a app
	cmp stripped .debug/.build-id/*/*/elf
	xperf buildid-cache -u app
	cmp app .debug/.build-id/*/*/elf
}

@test "record fills a cache only if one is named, and perf reads from it" {
	require_perf
	build_spinner app spinning
	PERF_BUILDID_DIR=unused record ./app 100
	xperf --buildid-dir unused record -q -N -e cpu-clock:u ./app 100
	[[ ! -e .debug && ! -e unused ]]
	assert_contains "$(xperf buildid-cache -M perf.data)" "$(id_of app) $PWD/app"
	xperf --buildid-dir other record -q --kcore -e cpu-clock:u -o directory ./app 100
	assert_contains "$(xperf --buildid-dir other buildid-cache -l)" "$PWD/app"
	xperf --buildid-dir "$PWD/cache" record -q -e cpu-clock --no-symbols ./app 100
	assert_empty "$(xperf --buildid-dir cache buildid-cache -M perf.data | matching /)"
	rm app
	assert_lacks "$(xperf report --stdio 2>&1)" spinning
	assert_contains "$(xperf --buildid-dir cache report --stdio)" spinning
	assert_contains "$(perf --buildid-dir "$PWD/cache" report --stdio)" spinning
}

@test "bad files are named, and a link that leaves the cache costs nothing outside it" {
	echo text >notes
	run -1 xperf buildid-cache -a notes
	assert_contains "$output" "notes is no ELF file with a build-id"
	run -1 xperf buildid-cache -a absent
	assert_contains "$output" "cannot read absent"
	run -1 xperf buildid-cache
	run -1 xperf --buildid-dir
	run -1 xperf --buildid-dir notes buildid-cache -a "$WORKLOADS/split"
	assert_contains "$output" "name another cache"
	mkdir -p outside .debug/.build-id/00
	echo mine >outside/elf
	ln -s "$PWD/outside" .debug/.build-id/00/112233
	xperf buildid-cache -P
	assert_equal "$(<outside/elf)$(xperf buildid-cache -l)" mine
}
