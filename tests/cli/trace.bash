# Checks of `xperf trace` that run both here and in the guest.
# shellcheck disable=SC2016  # the dollars are jq's

CALLS=$WORKLOADS/known_calls

# calls FILE NAME FILTER: applies the filter to each call of that name.
calls() {
	jq -r --arg name "$2" "select(.type == \"call\" and .name == \$name) | $3" "$1"
}

# in_summary FILE NAME: its calls and errors in the last table of text.
in_summary() {
	awk -v name="$2" '$1 == name { found = $2 " " $3 } END { print found }' "$1"
}

check_counts_against_strace() {
	xperf trace -s -o ours "$CALLS" count 400
	strace -f -c -U name,calls,errors -o theirs "$CALLS" count 400
	assert_equal "$(in_summary ours getppid)" "1200 0"
	assert_equal "$(in_summary ours chdir)" "600 600"
	assert_equal "$(in_summary ours fchdir)" "300 300"
	# How often a thread has to wait for another is up to the scheduler. On arm64 the loader
	# aligns a library with one munmap or two, as its random address happens to fall.
	awk '$2 ~ /^[0-9]+$/ && $1 !~ /^(total|futex|munmap)$/ { print $1, $2, $3 + 0 }' theirs |
		sort >expected
	awk '/^ total,/ { on = 1 } on && $2 ~ /^[0-9]+$/ && $3 ~ /^[0-9]+$/ && $1 !~ /^(futex|munmap)$/ {
		print $1, $2, $3 }' ours | sort >actual
	assert_contains "$(<expected)" "chdir 600 600"
	assert_equal "$(<actual)" "$(<expected)"
}

# The workload tells by an offset or a mode which file it means.
check_no_path_is_stale() {
	xperf trace --json -o out "$@" "$CALLS" reuse 100
	assert_equal "$(calls out lseek .args.offset | wc -l)" 500
	assert_empty "$(calls out lseek '"\(.args.offset) \(.paths.fd.text // empty)"' |
		matching -vE '^(1 (.*/)?a|2 (.*/)?b|3 pipe:.*)$')"
	assert_empty "$(calls out openat '"\(.args.mode) \(.paths[].text)"' | grep '^060' |
		matching -vE '^(0600 (.*/)?a|0601 (.*/)?b|0602 (.*/)?z)$')"
}

# The path is longer than what any kernel copies.
check_paths_of_a_waiting_call() {
	local fifo writer
	fifo=$(pwd -P)/$(printf 'long%.0s' {1..50})
	mkfifo "$fifo"
	"$XPERF" trace -o out "$CALLS" wait "$fifo" 3>&- &
	wait_until grep -qs 'longlong.* \.\.\.$' out
	exec {writer}>"$fifo"
	wait_until grep -qs 'read(.* \.\.\.$' out
	exec {writer}>&-
	wait $!
	assert_contains "$(grep ' \.\.\.$' out)" "openat(dfd: CWD, filename: \"$fifo\", flags: O_RDONLY)"
	assert_contains "$(grep 'continued.*openat' out)" " = 3<$fifo>"
	assert_contains "$(grep 'continued.*read' out)" "read(fd: 3<$fifo>, buf: 0x"
	assert_matches "$(<out)" 'chdir\(filename: "/a/literal"\) += -1 ENOENT \(No such file'
}

check_unfinished_calls_and_signals() {
	xperf trace -S --json -o out "$CALLS" leave
	assert_equal "$(calls out exit_group '[.finished, .result] | tostring')" "[false,null]"
	assert_equal "$(calls out rt_sigreturn '[.finished, .errno, .duration_ns > 0] | tostring')" \
		"[true,null,true]"
	assert_equal "$(calls out tgkill .args.sig)" SIGUSR1
	# A thread that is killed may still be seen to leave its call.
	assert_matches "$(calls out ppoll '.errno // .finished')" '^(ERESTARTNOHAND|false)$'
	assert_equal "$(jq -r '.name // empty' out | matching -c '^syscall_')" 0
}
