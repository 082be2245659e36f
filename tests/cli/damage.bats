#!/usr/bin/env bats
# Damaged recordings, read by every command. XPERF_DAMAGE_COUNT is how many each test makes.

load common
load damage

# survive DEFAULT_COUNT RECORDING...
survive() {
	local count=${XPERF_DAMAGE_COUNT:-$1}
	mkdir -p root/tmp
	cp "$WORKLOADS/split" root/program
	echo '1000 100 generated' >root/tmp/perf-1.map
	echo 'ffff0000 T _text' >kallsyms
	printf '%s\n' 'event name=cycles type=0' 'machine hostname=other booted=1700000000' 'sample ip=1' |
		"$TOOLS/mkrecording" root/intact.data
	run "$TOOLS/damage" "${XPERF_DAMAGE_SEED:-1}" 0 "$count" "${@:2}" < <(reading_commands)
	if ((status)); then
		mkdir -p "$BUILD/damaged" && cp failed-*.data "$BUILD/damaged"
		fail "the files are kept in $BUILD/damaged"
	fi
	echo "# $output" >&3
	# Damage that made every command refuse at once would test little.
	[[ $output =~ ^$count\ recordings,\ 0\ failed\;\ ([0-9]+)\ commands ]]
	((BASH_REMATCH[1] > 3 * count))
}

@test "damaged recordings of every kind are read or refused" {
	build_recordings
	make_recordings
	survive 150 ./*.data
}

@test "damaged recordings of the corpus are read or refused" {
	local recordings
	require_corpus
	mapfile -t recordings < <(find "$CORPUS"/recordings* -name '*.data' -size -100k | sort)
	survive 100 "${recordings[@]}"
}
