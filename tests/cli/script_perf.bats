# xperf script on real recordings, mostly with perf as the oracle.

load common

require_tracepoints() {
	[[ -r /sys/kernel/tracing/events/sched/sched_switch/format ]] || skip "tracefs is not readable"
}

perf_record() {
	require_perf
	perf record -q -N --no-bpf-event "$@" >/dev/null
}

same_as_perf() {
	perf script "$@" >theirs 2>/dev/null
	xperf script "$@" >ours 2>/dev/null
	[[ -s theirs ]] || fail "perf lists nothing for: $*"
	cmp -s theirs ours || fail "$(diff theirs ours | head -20 || true)"
}

@test "the default text and the fields are perf's, byte for byte" {
	perf_record -e page-faults:u -c 1 -d -k monotonic --sample-cpu "$WORKLOADS/fault_family" 20
	same_as_perf -S touch_pages
	same_as_perf -F comm,pid,tid,cpu,misc,tod,time,period,event,addr,ip --ns
	same_as_perf -F pid,ip,sym,srcline -S touch_pages
	same_as_perf -F -ip --deltatime
	same_as_perf -F tid,time --show-task-events --show-mmap-events
}

@test "the members of a group are perf's" {
	perf_record -e '{cpu-clock,page-faults}:Su' --no-inherit "$WORKLOADS/split" 50
	same_as_perf -F tid,time,period,event,ip
}

@test "the frames of a program are perf's, by frame pointers and unwound with inlined ones" {
	require_perf_call_graphs
	own_frames() {
		"$@" script 2>/dev/null | matching -E "$pattern"
	}
	local pattern='^\s.* (sixty|thirty|ten)\+'
	perf_record -e cpu-clock:u -g "$WORKLOADS/split" 50
	assert_equal "$(own_frames xperf)" "$(own_frames perf)"
	assert_contains "$(own_frames xperf)" sixty+0x

	pattern='^\s.* (inner|outer|compare|descend|main)\+'
	perf_record -e cpu-clock:u -F 200 --call-graph dwarf "$WORKLOADS/nested" 50
	assert_matches "$(own_frames xperf)" 'outer\+0x[0-9a-f]+ \(inlined\)'
	assert_lacks "$(xperf script --no-inline)" '(inlined)'
	[[ $(own_frames perf) == *main+* ]] || skip "this perf does not unwind"
	# main also reads the clock, and perf may not get back to it from a rare sample there.
	under_descend() {
		own_frames "$1" | awk '!/ main\+/ || last ~ / descend\+/; { last = $0 }'
	}
	assert_contains "$(under_descend xperf)" ' main+'
	assert_equal "$(under_descend xperf)" "$(under_descend perf)"
}

@test "the stacks of the text and of the JSON add up to those of report --folded" {
	require_perf_events
	xperf record -e cpu-clock:u --call-graph unwind "$WORKLOADS/nested" 100 2>/dev/null
	local expected
	expected=$(xperf report --folded | awk '/;main;.*;compare;outer;inner [0-9]/ { sum += $NF } END { print sum }')
	assert_between "$expected" 10 1000
	assert_equal "$(xperf script | awk -v RS= '$7 ~ /^inner\+/ && / main\+/' | grep -c '^nested')" "$expected"
	assert_equal "$(xperf script --json | jq -s 'map(select((.callchain[0] | .sym == "inner" and .inlined)
		and any(.callchain[]; .sym == "main"))) | length')" "$expected"
}

@test "the text and the JSON give each sample of a real program the same place" {
	require_perf_events
	xperf record -e page-faults:u -c 1 awk 'BEGIN { for (i = 0; i < 10000; i++) texts[i] = i }' 2>/dev/null
	local expected
	expected=$(xperf script --json -F ip,sym,symoff,dso 2>/dev/null |
		jq -r '[.sym // "[unknown]", .symoff // "none", .dso] | @tsv' |
		awk -F '\t' '{ printf "%s%s (%s)\n", $1, $2 == "none" ? "" : sprintf("+0x%x", $2), $3 }')
	assert_equal "$(xperf script -F ip,sym,symoff,dso 2>/dev/null | sed -E 's/^ *[0-9a-f]+ //')" "$expected"
}

@test "the payloads of tracepoints and context switches are perf's" {
	require_tracepoints
	perf_record -e 'sched:sched_process_*' -e 'raw_syscalls:*' -e 'timer:hrtimer_*' -e signal:signal_generate \
		--switch-events sh -c 'sleep 0.01; ls /'
	same_as_perf --show-switch-events -F -ip
	same_as_perf -F trace:time,trace
}

@test "JSON has the fields of a payload, also from xperf's own pipe" {
	require_tracepoints
	cp /bin/true $'odd\tname'
	xperf record -e sched:sched_process_exec -o - $'./odd\tname' >pipe.data 2>/dev/null
	assert_equal "$(xperf script -i - --json <pipe.data | jq -c '[.fields.filename, .fields.pid == .pid]')" '["./odd\tname",true]'
	assert_contains "$(xperf script -i - <pipe.data)" 'sched:sched_process_exec: filename=./odd\x09name pid='
}

@test "a payload that carries what a system call wrote is printed without complaint" {
	require_tracepoints
	[[ -d /sys/kernel/tracing/events/syscalls ]] || skip "the kernel has no tracepoints for system calls"
	xperf record -e syscalls:sys_enter_write sh -c 'printf AB' >/dev/null 2>&1
	assert_matches "$(xperf script -F trace 2>&1)" '^fd: 0x0+1, buf: 0x[0-9a-f]+( \(.*(65|41).*(66|42).*\))?, count: 0x0+2$'
}

@test "the stacks of a process that is still being loaded are whole" {
	require_perf_events
	local mode
	for mode in dwarf unwind; do
		xperf record -e page-faults:u -c 1 --call-graph "$mode,65528" true 2>/dev/null
		assert_equal "$(xperf script --json --no-inline | jq -s -c 'map(select(.dso | test("/ld-"))) |
			[length > 5, (map(select(.cut)) | length) < length / 2]')" '[true,true]'
	done
}

@test "stacks that are cut because a binary is gone are blamed on it" {
	require_perf_events
	cp "$WORKLOADS/nested" gone
	xperf record -e cpu-clock:u --call-graph dwarf ./gone 30 2>/dev/null
	rm gone
	local command
	for command in script 'report --folded'; do
		# shellcheck disable=SC2086  # a command with its option
		assert_matches "$(xperf $command 2>&1 >/dev/null)" 'cut in a binary that is not at hand: .*/gone.*--symfs'
	done
}

@test "readings of files lie between the samples, and --when chooses by them" {
	require_perf_events
	echo 40 >temp
	xperf record -e cpu-clock:u -f temp,name=heat,unit=C --file-interval 5 "$WORKLOADS/two_phases" 10000 200 temp 2>/dev/null
	xperf script --json --show-files >lines
	jq -e -s 'map(.time_ns) | . == sort' lines
	assert_equal "$(jq -s -c 'map(select(.type == "file").value | values)' lines)" \
		"$(xperf report --json | jq -c '[.files[0].series[][1]]')"
	assert_matches "$(xperf script --show-files)" '\[file\] level +[0-9.]+: heat: 40 C'
	assert_equal "$(xperf script --when 'heat > 60' | wc -l)" "$(xperf report --json --when 'heat > 60' | jq '.events[0].samples')"
	assert_lacks "$(xperf script --when 'heat > 60' -F ip,sym)" ' fault'$'\n'
}

@test "on the corpus, the text is perf's but for names" {
	require_corpus
	require_perf
	local file
	for file in quipper/{callgraph-3.8,hw_and_sw-3.4,i686-3.4,lost_samples-4.4,group_desc-4.14} lnt/fib-aarch64; do
		same_as_perf -f -i "$CORPUS/recordings/$file.data" -G -F -sym,-symoff,-dso
	done
	same_as_perf -f -i "$CORPUS/recordings/quipper/ctx_switch_namespaces-4.14.data" -F comm,tid,time \
		--show-{task,mmap,switch,namespace}-events
	same_as_perf -f -i "$CORPUS/recordings/tracepoints/user_events.pipe.data" -F trace:tid,time,trace
}

@test "on the corpus, every sample is listed, as JSON that parses" {
	require_corpus
	local file
	for file in "$CORPUS"/recordings/{perfparser,tracepoints,hotspot,linux-perf-data}/*.data; do
		assert_equal "$file $(xperf script -f -i "$file" --json 2>/dev/null | jq -s 'map(.period) | add')" \
			"$file $(xperf report -f -i "$file" --json -s comm --no-children 2>/dev/null | jq '[.events[].period] | add')"
	done
}
