#!/usr/bin/env bats

load common
load cgroup

teardown() {
	remove_scratch_cgroups
}

@test "list cgroups draws the tree with its ids" {
	require_scratch_cgroup
	make_cgroups a/x a/y b/z
	run -0 xperf list cgroups
	drawn=$(grep -A 5 -e "- $CGROUP" <<<"$output" | tail -n 5 | sed -E 's/^.{5}//; s/ +[^|`a-z ].*//; s/ +id\b.*//')
	assert_equal "$drawn" '|- a
|  |- x
|  `- y
`- b
   `- z'
	assert_matches "$output" "- z +[^0-9]*$(cgroup_id b/z)"
}

@test "odd names stay text, and a pattern shows whole paths" {
	require_scratch_cgroup
	odd=$'say "a,b"\e[2J'
	make_cgroups "$odd"
	run -0 xperf list --json cgroups
	assert_equal "$(jq --arg name "/$CGROUP/$odd" '.. | objects | select(.name == $name).id' <<<"$output")" \
		"$(cgroup_id "$odd")"
	run -0 xperf list cgroups "$CGROUP"
	assert_contains "$output" "/$CGROUP/say"
	assert_lacks "$output" $'\e'
}

@test "the tree is read while cgroups come and go" {
	require_scratch_cgroup
	make_cgroups steady
	while [[ ! -e enough ]]; do
		make_cgroups {a..h}/{1..4}
		rmdir "$CGROUP_DIR"/{a..h}/{1..4} "$CGROUP_DIR"/{a..h}
	done 3>&- &
	churn=$!
	for _ in {1..20}; do
		xperf list cgroups "$CGROUP" || echo failed >&2
	done >listings 2>errors
	touch enough
	wait "$churn"
	assert_empty "$(<errors)"
	assert_equal "$(grep -c "$CGROUP/steady\b.*$(cgroup_id steady)" listings)" 20
}
