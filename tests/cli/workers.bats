# Results do not depend on the number of threads. The recordings have many batches, so that all work.

load common
load report
load stat
load symbols

# same_with_any_threads COMMAND...: output and notices; the file `1` keeps them.
same_with_any_threads() {
	local threads
	for threads in 1 2 5; do
		XPERF_THREADS=$threads xperf "$@" >"$threads" 2>"$threads.notices"
		cmp 1 "$threads"
		cmp 1.notices "$threads.notices"
	done
	[[ -s 1 ]]
}

# In each of 20 rounds a new process takes a name and a mapping, and has 1,000 samples at 100
# addresses. Meanwhile the first has 1,000 in `hidden` under `main`, and 500 in the kernel's `b`.
changing_recording() {
	local round hidden main
	build_program program
	hidden=$((0x100000 + $(offset_of program marker))) main=$((0x100004 + $(offset_of program main)))
	{
		echo "event name=cpu-clock period=1000 fields=+callchain,weight"
		echo "comm name=first"
		echo "mmap path=$PWD/program start=0x100000 size=0x4000 build_id=$(build_id program)"
		functions a b
		for round in {2..21}; do
			echo "fork pid=$round ppid=1"
			echo "comm pid=$round name=child$((round % 2))"
			echo "mmap pid=$round path=/library$round start=0x200000 size=0x4000"
			echo "sample pid=$round cpu=1 ip=0x200000 repeat=1000 ip_step=8 ip_count=100 weight=$round"
			echo "sample ip=$hidden callchain=user,$hidden,$main repeat=1000"
			stack 500 1 0
			echo round
		done
	} | recording "$@"
}

@test "a report is the same with any number of threads, and right" {
	changing_recording
	same_with_any_threads report -q -t : -F samples,comm --no-children -g none
	assert_equal "$(xargs <./1)" '30000:first 10000:child0 10000:child1'
	same_with_any_threads report -q -t : -F samples,dso,sym --no-children -g none
	assert_equal "$(head -2 1 | xargs)" '20000:program:[.] hidden 10000:b:[k] b'
	assert_equal "$(grep -c '^10:library' 1)" 2000
	same_with_any_threads report --stdio
	same_with_any_threads report --stdio --hierarchy -s cpu,pid,srcline,weight --time 20%-70%
	same_with_any_threads report --json -g
	same_with_any_threads report --folded
}

@test "a listing is the same with any number of threads, whole and in order" {
	changing_recording -z
	same_with_any_threads script -G --ns -F time
	sort -c -n -u 1
	assert_equal "$(wc -l <./1)" 50000
	same_with_any_threads script --show-task-events --show-mmap-events
	assert_equal "$(grep -c ' hidden+0x' 1) $(grep -c ' main+0x' 1)" '20000 20000'
	assert_equal "$(grep -c PERF_RECORD_FORK 1)" 20
	assert_contains "$(<1.notices)" '32.0% of the samples, in 16 more binaries, have no name'
	same_with_any_threads script --json -F +srcline --inline
}

@test "a listing stops naming a program once its listed build-id turns out to be its successor's" {
	build_program program
	local marker=$((0x100000 + $(offset_of program marker)))
	recording <<-END
		event name=cpu-clock
		build_id path=$PWD/program id=$(build_id program)
		mmap path=$PWD/program start=0x100000 size=0x4000 inode=1
		sample ip=$marker repeat=10000
		mmap pid=2 path=$PWD/program start=0x100000 size=0x4000 inode=$(stat -c %i program)
		sample ip=$marker repeat=10000
		sample pid=2 ip=$marker
	END
	same_with_any_threads script -F pid,ip,sym
	assert_equal "$(tail -n +10001 1 | awk '{ print $1, $3 }' | uniq -c | xargs)" '10000 1 [unknown] 1 2 hidden'
}

@test "real stacks and tracepoints are the same with any number of threads" {
	require_event syscalls:sys_enter_getppid
	xperf record -q -g -m 16M -e syscalls:sys_enter_getppid -- "$WORKLOADS/known_calls" flood 20000
	same_with_any_threads script
	assert_equal "$(grep -c sys_enter_getppid: 1)" 20000
	same_with_any_threads report --stdio
}

@test "a file that is large enough to get a thread for its pages gives the same" {
	{
		echo 'event name=e fields=+raw'
		for ip in {1..40}; do printf 'sample ip=%d raw=%08192d repeat=250\nround\n' "$ip" 0; done
	} | "$TOOLS/mkrecording" perf.data
	same_with_any_threads report -q -t : -F samples,sym
	assert_equal "$(grep -c '^250:' 1)" 40
	same_with_any_threads script -F ip
	assert_equal "$(wc -l <./1)" 10000
}

@test "a closed pipe ends a listing by SIGPIPE, whichever thread is writing" {
	local lines
	printf '%s\n' 'event name=cycles' 'sample ip=1 repeat=100000' | recording
	for lines in 1 4000 8000 12000 16000; do
		status=0
		XPERF_THREADS=4 env --default-signal=PIPE "$XPERF" script > >(head -$lines >/dev/null) || status=$?
		assert_equal "$status" 141
	done
}

@test "a round is listed after its samples" {
	printf '%s\n' 'event name=cycles' 'sample ip=1 period=1' round 'sample ip=1 period=2' round \
		'sample ip=1 period=3' round | recording
	same_with_any_threads script -F period --show-round-events
	assert_equal "$(head -1 1 | xargs) $(grep -c FINISHED_ROUND 1)" '1 3'
}

@test "threads and room to grow do not use up a limit on memory" {
	local limit
	[[ $(<"$BUILD/link-flags") != *-fsanitize* ]] || skip "a sanitizer reserves terabytes"
	printf '%s\n' 'event name=cycles' 'sample ip=1 repeat=300000 ip_step=8 ip_count=100000' | recording
	xperf report --stdio >free
	for limit in -v -d; do
		(ulimit $limit 100000 && XPERF_THREADS=16 exec "$XPERF" report --stdio) >limited
		cmp free limited
	done
}

# huge_page_requests COMMAND...
huge_page_requests() {
	count -e syscalls:sys_enter_madvise --filter 'behavior == 14' "$XPERF" "$@" >/dev/null
	value syscalls:sys_enter_madvise
}

@test "a report asks for huge pages, and the recorder for none" {
	require_root
	require_event syscalls:sys_enter_madvise
	assert_equal "$(huge_page_requests record -q -e page-faults:k -c 1 -g dd if=/dev/zero of=/dev/null bs=4M count=1)" 0
	# Enough rows for a large table, in a file too small to get a whole heap of huge pages.
	printf '%s\n' 'event name=e' 'sample ip=8 repeat=40000 ip_step=8 ip_count=40000' | "$TOOLS/mkrecording" perf.data
	assert_between "$(huge_page_requests report)" 1 1000
}
