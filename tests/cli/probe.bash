# Checks of probes that run both here and in the guests. Each defines events only in $GROUP.
# shellcheck disable=SC2016  # the dollars are the kernel's and jq's

# A private copy, so that no other test's processes are probed.
probe_setup() {
	GROUP=xperf_test_$$_$RANDOM
	cp "$WORKLOADS/probe_points" points
}

require_uprobes() {
	require_root
	probe_setup
	require_event uprobe:points:tick
	[[ -w /sys/kernel/tracing/uprobe_events ]] || skip "probes cannot be defined here"
}

# Ends $PID. Probes are not removed through xperf, which may be what has failed.
probe_teardown() {
	local file name
	[[ -z ${PID-} ]] || kill -9 "$PID" 2>/dev/null || true
	for file in /sys/kernel/tracing/[ku]probe_events; do
		[[ -w $file && -n ${GROUP-} ]] || continue
		sed -n "s|^[^:]*:\\($GROUP/[^ ]*\\) .*|\\1|p" "$file" | sort -u | while read -r name; do
			echo "-:$name" >>"$file"
		done
	done
}

# defined TEXT: the kernel's lines that hold it.
defined() {
	cat /sys/kernel/tracing/[ku]probe_events | matching -F -- "$1"
}

# fields EVENT COMMAND...: a line of NAME=VALUE for each hit.
fields() {
	xperf trace --json -o hits -e "$1" "${@:2}" >/dev/null || return
	jq -r 'select(.type == "event") | [.fields | to_entries[] | select(.key | startswith("__") | not) |
		"\(.key)=\(.value)"] | join(" ")' hits
}

# hits STAT_ARGUMENT...: the counts on one line.
hits() {
	xperf stat -j -o counts "$@" >/dev/null || return
	jq -rs 'map(."counter-value" | tonumber + 0 | tostring) | join(" ")' counts
}

# span FILE KEY...: those of the summary's first span.
span() {
	jq -r --arg keys "${*:2}" 'select(.type == "summary") | .spans[0] as $row |
		[$keys | split(" ")[] | $row[.] | tostring] | join(" ")' "$1"
}

check_arguments_by_name() {
	xperf probe -q -x "$1" --add "$GROUP:ship=ship order->id discount note:string order->box.height
		order->weight order->grade part=order->parts[2] order->customer->name:string
		order->customer->code:string ledger[1]"
	assert_equal "$(fields "$GROUP:ship" "$1" values | tail -n 1)" \
		'id=42 discount=-3 note_string=fragile height=-4 weight=7 grade=19 part=7 name=Ada code=C-17 ledger=80'
	assert_equal "$(hits -e "$GROUP:ship" -e "$GROUP:ship" --filter 'discount < -1' "$1" values)" '3 2'
	xperf probe -q -x "$1" "$GROUP:many=many \$params last=\$arg9:s64"
	assert_equal "$(fields "$GROUP:many" "$1" values)" 'a=1 b=2 c=3 d=4 e=5 f=6 g=7 h=8 i=9 last=9'
	xperf probe -q -d "$GROUP:*"
}

check_returns() {
	xperf probe -q -x points -a "$GROUP:price=ship%return \$retval:s32" \
		-a "$GROUP:who=customer_of%return \$retval->name:string code=+0(\$retval):string"
	assert_equal "$(fields "$GROUP:price" ./points values | xargs)" 'arg1=69 arg1=68 arg1=67'
	assert_equal "$(fields "$GROUP:who" ./points values)" 'name=Ada code=C-17'
}

check_recursion() {
	xperf trace -S --json -o out --function 'points:descend depth' ./points nested 5 >own
	assert_equal "$(span out calls timed unfinished)" '5 5 0'
	check_each_call_is_timed
}

# `own` has each call's depth, and its length from inside and from outside.
check_each_call_is_timed() {
	local depth inside outside
	[[ -s own ]]
	while read -r depth inside outside; do
		assert_between "$(jq "select(.begin.depth == $depth) | .duration_ns" out)" "$inside" "$outside"
	done <own
}

check_kernel_function() {
	local read=(dd if=/dev/zero of=/dev/null bs=4321 count=7)
	xperf probe --add "$GROUP:entry=vfs_read count file->f_path.dentry->d_name.name:string second=\$arg3:u64" \
		--add "$GROUP:back=vfs_read%return got=\$retval:s64" --add "$GROUP:raw=vfs_read bytes=%$1:u64" \
		--add "$GROUP:open=do_sys_openat2 dfd filename:string how->flags"
	assert_equal "$(fields "$GROUP:entry" "${read[@]}" | grep -c '^count=4321 name=zero second=4321$')" 7
	assert_equal "$(hits -e "$GROUP:back" --filter 'got == 4321' -e "$GROUP:raw" --filter 'bytes == 4321' \
		"${read[@]}")" '7 7'
	assert_contains "$(fields "$GROUP:open" "${read[@]}")" 'dfd=-100 filename_string=/dev/zero '
	assert_matches "$(xperf probe -l "$GROUP:back")" "$GROUP:back +\\(on vfs_read%return with got\\)"
	xperf probe -d "$GROUP:*"
	assert_empty "$(defined "$GROUP")"
}

check_kernel_without_defining() {
	local copy='dd if=/dev/zero of=/dev/null bs=4321 count=7'
	assert_equal "$(hits -e 'kprobe:vfs_read count' --filter 'count == 4321' \
		-e 'kretprobe:vfs_read $retval:s64' --filter 'arg1 == 4321' sh -c "$copy; $copy; true")" '14 14'
	xperf trace -s --json -o out --function read_zero sh -c "$copy; $copy; true"
	assert_equal "$(span out calls timed unfinished)" '14 14 0'
	xperf trace -s --json -o out --duration 150 --function hrtimer_nanosleep sh -c 'sleep 0.001; sleep 0.2; true'
	assert_equal "$(span out calls)" 2
	assert_between "$(span out max_ns)" 190000000 60000000000
	assert_contains "$(jq -r 'select(.type == "span") | .stack[0]' out)" nsleep
}
