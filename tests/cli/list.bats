load common
load sysfs

@test "list shows kinds under titles, with descriptions" {
	run -0 xperf list sw tool
	assert_matches "$output" "Software events:.*page-faults or faults +Page faults.*duration_time"
	assert_lacks "$output" "PMUs"
}

@test "a pattern is a part of a name or a glob, in any case" {
	assert_equal "$(xperf list --raw-dump software FAULTS | xargs)" \
		"page-faults minor-faults major-faults alignment-faults emulation-faults"
	assert_equal "$(xperf list --raw-dump software 'm*-faults' | xargs)" "minor-faults major-faults"
}

@test "a pattern without a match says so, and is an empty array in JSON" {
	run -0 --separate-stderr xperf list --json software nothing-like-it
	assert_equal "$(jq -c . <<<"$output")" "[]"
	# shellcheck disable=SC2154  # set by run
	assert_contains "$stderr" "nothing on this machine matches"
}

@test "terms come with their ranges in both layouts" {
	use_sysfs ranged
	run -0 xperf list pmu memctl
	assert_matches "$output" "memctl/memory_read/.*channel: 1 to 6"
	use_sysfs zen4
	assert_equal "$(xperf list --json pmu |
		jq '.[] | select(.name == "cpu//").terms[] | select(.name == "event").max')" 4095
}

@test "an event asked for by name shows its encoding" {
	use_sysfs skylake
	run -0 xperf list pmu cpu/mem-stores/
	assert_contains "$output" "encoding: event=0xd0,umask=0x82"
}

@test "hardware events are listed only where there is a core PMU" {
	use_sysfs ranged
	run -0 xperf list hardware
	assert_contains "$output" "no hardware PMU"
	assert_lacks "$output" cycles
}

@test "every listed event parses" {
	local machine
	for machine in sapphirerapids alderlake zen4 neoverse; do
		use_sysfs $machine
		xperf list --raw-dump hardware cache software tool pmu >names
		assert_between "$(wc -l <names)" 70 200
		xperf stat --dry-run -e "$(paste -sd, names)" true >encodings
		assert_between "$(wc -l <encodings)" "$(wc -l <names)" 400
	done
}

@test "the whole list is one JSON array, and odd names stay text" {
	use_sysfs skylake
	sysfs_events cpu $'a"b\e[1m:event=1'
	xperf list --json >all.json
	assert_equal "$(jq '[.[] | select(.name == "cpu/a\"b\u001b[1m/")] | length' all.json)" 1
	assert_lacks "$(xperf list pmu)" $'\e'
}

@test "-o writes what would be printed" {
	for format in --json --raw-dump --details; do
		assert_empty "$(xperf list "$format" -o listed sw)"
		assert_equal "$(<listed)" "$(xperf list "$format" sw)"
	done
	run -1 xperf list -o absent/listed sw
	assert_contains "$output" 'cannot create'
}
