#!/usr/bin/env bats
# xperf lock contention, on built recordings with known answers.

load common

SPIN=1 READ=2 WRITE=4 MUTEX=32
# Return addresses in the functions of the kallsyms below.
SLOW=0xffffffff81000110 RAW=0xffffffff81000210 READS=0xffffffff81000310
WRITES=0xffffffff81000420 SYSCALL=0xffffffff81000510 WORKER=0xffffffff81000610

setup() {
	common_setup
	require_command jq
	cat >kallsyms <<-EOF
		ffffffff81000000 T _text
		ffffffff81000100 T queued_spin_lock_slowpath
		ffffffff81000200 T _raw_spin_lock
		ffffffff81000300 T pipe_read
		ffffffff81000400 T pipe_write
		ffffffff81000500 T do_syscall_64
		ffffffff81000600 T worker_thread
		ffffffff81000700 T _etext
		ffffffff82000000 D tasklist_lock
		ffffffff82000000 D __start_locks
		ffffffff82000100 D table
		ffffffff82000200 D __stop_locks
		ffffffff82000300 D _edata
	EOF
}

little_endian() {
	printf '%02x' $(($1 & 255)) $(($1 >> 8 & 255)) $(($1 >> 16 & 255)) $(($1 >> 24 & 255))
}

# mark EVENT TIME TID LOCK FLAGS [KEY=VALUE...]: the lock is an offset from tasklist_lock.
mark() {
	printf 'sample event=%s time=%s pid=%s kernel=1 ip=%s raw=0000%s00' "$1" "$2" "$3" $SLOW "${CONTEXT-00}"
	little_endian "$3"
	little_endian $((0x82000000 + $4))
	printf ffffffff
	little_endian "$5"
	echo " ${*:6}"
}

# begin TIME TID LOCK FLAGS [KEY=VALUE...]
begin() {
	mark 0 "$@" "callchain=kernel,$SLOW,$RAW,${CHAIN-$READS,$SYSCALL},user,0x1234"
}

# end TIME TID LOCK [KEY=VALUE...]
end() {
	mark 1 "${@:1:3}" 0 "${@:4}"
}

# Reads records.
build() {
	{
		echo "event name=lock:contention_begin fields=+raw,callchain,cgroup"
		echo "event name=lock:contention_end fields=+raw,cgroup"
		echo "mmap kernel=1 path=[kernel.kallsyms]_text start=0xffffffff81000000 size=0x700" \
			"offset=0xffffffff81000000 time=1"
		cat
	} | "$TOOLS/mkrecording" "$@" perf.data
}

contention() {
	xperf lock contention -i perf.data --kallsyms kallsyms "$@"
}

rows() {
	contention -q -x, -F contended,wait_total "$@" 2>notices | paste -sd '|'
}

unpaired() {
	contention --json 2>/dev/null | jq -c '[.unpaired[]]'
}

build_mixture() {
	{
		echo 'comm pid=10 name=reader time=2'
		printf '%s\n' 'comm pid=20 name="a,\x22b\x1b" time=2'
		echo 'cgroup id=5 path=/web time=2'
		echo 'cgroup id=6 path=/web/api time=2'
		echo 'cgroup id=7 path=/website time=2'
		begin 1000 10 0 $SPIN
		end 1100 10 0 cgroup=5
		CHAIN=$READS,$WORKER begin 2000 10 0 $SPIN
		end 2300 10 0 cgroup=6
		CHAIN=$WRITES,$SYSCALL begin 3000 20 0x108 $WRITE cpu=1
		end 2503000 20 0x108 cgroup=7
	} | build "$@"
}

@test "the table has perf's layout, and a caller is the first function that takes no lock" {
	build_mixture
	run -0 contention
	assert_equal "$output" "\
 contended   total wait     max wait     avg wait         type   caller

         1      2.50 ms      2.50 ms      2.50 ms      rwsem:W   pipe_write+0x20
         2       400 ns       300 ns       200 ns     spinlock   pipe_read+0x10"
	assert_equal "$(contention -x ';' -F wait_min,contended -k contended -E 1)" "\
# output: min wait; contended; type; caller
100; 2; spinlock; pipe_read+0x10"
	assert_equal "$(rows -v -Y spinlock)" "1, 300, spinlock, pipe_read+0x10, pipe_read+0x10:worker_thread+0x10|\
1, 100, spinlock, pipe_read+0x10, pipe_read+0x10:do_syscall_64+0x10"
	assert_equal "$(rows --stack-skip 3 -Y rwsem)" "1, 2500000, rwsem:W, do_syscall_64+0x10"
	assert_equal "$(rows --max-stack 2 -Y rwsem)" "1, 2500000, rwsem:W, [unknown]"
	provoke 'end before the caller' --max-stack xperf lock contention --kallsyms kallsyms --max-stack 2
	remedied xperf lock contention --kallsyms kallsyms --max-stack 8
	provoke 'end before the caller' --stack-skip xperf lock contention --kallsyms kallsyms --stack-skip 7
	remedied xperf lock contention --kallsyms kallsyms --stack-skip 3
	provoke 'names are missing' --kallsyms xperf lock contention
	remedied xperf lock contention --kallsyms kallsyms
	grep -v ' D ' kallsyms >functions
	provoke 'no lock has a name' CONFIG_KALLSYMS_ALL xperf lock contention -l --kallsyms functions
	remedied xperf lock contention -l --kallsyms kallsyms
}

@test "rows by thread, lock and cgroup, from a compressed pipe too" {
	build_mixture --pipe -z
	assert_equal "$(rows -t)" '1, 2500000, 20,"a,""b\x1b"|2, 400, 10, reader'
	assert_contains "$(contention -t)" '20   a,"b\x1b'
	assert_equal "$(rows -l)" \
		"1, 2500000, ffffffff82000108, table+0x8, rwsem|2, 400, ffffffff82000000, tasklist_lock, spinlock"
	assert_equal "$(rows --lock-cgroup)" "1, 2500000, /website|1, 300, /web/api|1, 100, /web"
	assert_equal "$(xperf lock -i - contention -t -E 1 --json <perf.data | jq -c .rows)" \
		'[{"contended":1,"wait_total":2500000,"wait_max":2500000,"avg_wait":2500000,"tid":20,"comm":"a,\"b\u001b"}]'
}

@test "percentiles of the waits are columns, and rank rows without being shown" {
	{
		for ns in {1..100}; do
			begin $((ns * 1000)) 10 0 $SPIN
			end $((ns * 1001)) 10 0
		done
		begin 200000 20 0 $SPIN
		end 200060 20 0
	} | build
	assert_equal "$(rows -t -F wait_p50,wait_p90,wait_p99)" "50, 90, 99, 10, :10|60, 60, 60, 20, :20"
	assert_equal "$(rows -t -k wait_p50)" "1, 60, 20, :20|100, 5050, 10, :10"
}

@test "the mark of a section names no lock" {
	{
		begin 1000 10 0x240 $SPIN
		end 1100 10 0x240
	} | build
	assert_equal "$(rows -l)" "1, 100, ffffffff82000240, , spinlock"
	assert_contains "$(<notices)" CONFIG_KALLSYMS_ALL
}

@test "each filter keeps its waits" {
	build_mixture
	total() { contention --lock-cgroup --json "$@" | jq '[.rows[].wait_total] | add // 0'; }
	assert_equal "$(total -G web)" 400
	assert_equal "$(total -G /web/api/,website)" 2500300
	assert_equal "$(total -G /)" 2500400
	assert_equal "$(total -Y rwsem:R,mutex)" 0
	assert_equal "$(total -Y rwsem)" 2500000
	assert_equal "$(total -L tasklist_lock)" 400
	assert_equal "$(total -L ffffffff82000108)" 2500000
	assert_equal "$(total -S worker)" 300
	assert_equal "$(total -S syscall -Y spinlock)" 100
	assert_equal "$(total -C 1)" 2500000
	assert_equal "$(total -p 10)" 400
	assert_equal "$(total --tid 20)" 2500000
	assert_equal "$(total --time 0.0000015,0.0000025)" 300
	assert_empty "$(rows -G wbe)"
	assert_contains "$(<notices)" "no cgroup 'wbe'"
}

@test "a mutex that spins, sleeps and wakes on another CPU is one wait, in whatever order it was stored" {
	{
		end 5000 10 0 cpu=0
		begin 6000 10 0 $((MUTEX | SPIN)) cpu=0
		end 6007 10 0 cpu=0
		echo round
		begin 1000 10 0 $((MUTEX | SPIN)) cpu=1
		begin 2000 10 0 $MUTEX cpu=1
		begin 3000 10 0 $((MUTEX | SPIN)) cpu=1
		echo round
	} | build
	assert_equal "$(rows)" "2, 4007, mutex, pipe_read+0x10"
	assert_equal "$(rows -Y mutex:spin)" "1, 7, mutex, pipe_read+0x10"
	assert_equal "$(unpaired)" "[0,0,0]"
}

@test "waits nest: an inner spinlock, an interrupt on the same lock, and idle tasks on two CPUs" {
	{
		begin 1000 10 0 0
		begin 1100 10 0 $SPIN
		end 1101 10 0
		end 2000 10 0
		begin 3000 10 8 $((SPIN | READ))
		CONTEXT=08 begin 3010 10 8 $((SPIN | READ))
		CONTEXT=08 end 3030 10 8
		end 3300 10 8
		begin 4000 0 16 $((SPIN | WRITE)) cpu=0
		begin 4010 0 16 $((SPIN | WRITE)) cpu=1
		end 4020 0 16 cpu=0
		end 4050 0 16 cpu=1
	} | build
	assert_equal "$(contention --json | jq -c '[.rows[] | [.type, .contended, .wait_total]]')" \
		'[["semaphore",1,1000],["rwlock:R",2,320],["rwlock:W",2,60],["spinlock",1,1]]'
}

@test "halves of waits are counted and said, and pair with nothing" {
	{
		end 500 10 0
		begin 1000 10 0 $SPIN
		begin 9000 10 0 $SPIN
		end 9005 10 0
		begin 10000 10 0 $SPIN cpu=0
		end 20000 10 0 cpu=1
		begin 30000 10 0 $READ
	} | build
	assert_equal "$(rows)" "1, 5, spinlock, pipe_read+0x10"
	assert_contains "$(<notices)" "2 without a begin, 3 without an end"
}

@test "a loss voids the spinning on its CPU and the sleeping on all, however late it is told" {
	{
		begin 100 30 0 $WRITE cpu=1
		end 107 30 0 cpu=1
		begin 1000 10 0 $SPIN cpu=0
		begin 2000 20 0 $SPIN cpu=1
		end 2020 20 0 cpu=1
		begin 3000 30 0 $WRITE cpu=1
		end 4000 30 0 cpu=1
		printf 'round\n%.0s' 1 2 3
		# Older kernels stamp it later than the sample that it precedes.
		echo "lost count=4 cpu=0 time=9001"
		end 9000 10 0 cpu=0
		begin 9100 10 0 $SPIN cpu=0
		end 9400 10 0 cpu=0
	} | build
	assert_equal "$(rows -t)" "1, 300, 10, :10|1, 20, 20, :20|1, 7, 30, :30"
	assert_contains "$(<notices)" "2 waits are left out"
	assert_equal "$(contention --json 2>/dev/null | jq .lost)" 4
}

@test "a loss that only the recorder's summary tells of voids the sleeping after a CPU fell silent" {
	{
		begin 100 30 0 $WRITE cpu=1
		end 107 30 0 cpu=1
		begin 1000 30 0 $WRITE cpu=0
		end 9000 30 0 cpu=1
		echo "lost count=2 samples=1 time=0"
	} | build
	assert_equal "$(rows -t)" "1, 7, 30, :30"
	assert_equal "$(unpaired)" "[0,0,1]"
}

@test "whatever the rings lose, no wait gets a wrong length" {
	for seed in 1 2 3; do
		# Each wait takes 50 ns. Odd threads spin; even ones sleep, and wake on any CPU.
		awk -v seed=$seed '
			function put(event, time, tid, cpu) {
				if (rand() < (lost[cpu] ? 0.8 : 0.01)) { lost[cpu]++; return }
				if (lost[cpu]) ring[cpu] = ring[cpu] "lost count=" lost[cpu] " cpu=" cpu " time=" time "\n"
				lost[cpu] = 0
				ring[cpu] = ring[cpu] sprintf("sample event=%d time=%d pid=%d cpu=%d " \
					"raw=00000000%02x0000000000008200000000%02x000000\n", event, time, tid, cpu, tid, tid % 2 ? 1 : 4)
			}
			BEGIN {
				srand(seed)
				for (step = 1; step <= 2000; step++) {
					for (tid = 1; tid <= 4; tid++) put(0, 100 * step + tid, tid, on[tid] = int(rand() * 3))
					for (tid = 1; tid <= 4; tid++) put(1, 100 * step + tid + 50, tid, tid % 2 ? on[tid] : int(rand() * 3))
					if (step % 20) continue
					printf "%s%s%sround\n", ring[0], ring[1], ring[2]
					delete ring
				}
				for (cpu in lost) print "lost count=" lost[cpu] " time=0"
			}' | build
		contention -t -F contended,wait_min,wait_max --json >out 2>/dev/null
		assert_equal "$(jq -c '[.rows[] | [.contended > 1000, .wait_min, .wait_max]] | unique' out)" '[[true,50,50]]'
		jq -e '.unpaired.across_loss > 0' out
	done
}

@test "sleeping waits are all counted when there are more than are held back" {
	{
		echo "$(begin 1000 10 0 $WRITE) repeat=70000"
		echo "$(end 1003 10 0) repeat=70000"
	} | build
	assert_equal "$(rows -t)" "70000, 210000, 10, :10"
}

@test "a recording of fewer CPUs than there are is doubted" {
	{
		echo "machine cpus=2"
		begin 100 30 0 $WRITE
		end 107 30 0
	} >records
	printf 'event name=lock:contention_%s fields=+raw\n' begin end | cat - records | sed 's/callchain=.*//' |
		"$TOOLS/mkrecording" perf.data
	assert_equal "$(rows -t)" "1, 7, 30, :30"
	assert_contains "$(<notices)" "only some CPUs"
}

@test "what a recording lacks is named" {
	refuses() {
		printf '%s\n' "${@:3}" | "$TOOLS/mkrecording" perf.data
		run -1 contention "$1"
		assert_contains "$output" "$2"
		assert_contains "$output" "xperf lock record"
	}
	refuses -t "lacks the event lock:contention_begin" "event name=cycles"
	refuses -t "lacks the event lock:contention_end" "event name=lock:contention_begin fields=+raw"
	refuses -t "only some hits" "event name=lock:contention_"{begin,end}" fields=+raw period=10"
	refuses -v "no call chains" "event name=lock:contention_"{begin,end}" fields=+raw"
	refuses --lock-cgroup "--all-cgroups" "event name=lock:contention_"{begin,end}" fields=+raw"

	echo "sample raw=00000000" | build
	assert_empty "$(rows)"
	assert_matches "$(<notices)" "damaged|too short"
}

@test "bad options are refused by name" {
	build_mixture
	while IFS='|' read -r options message; do
		# shellcheck disable=SC2086  # several words
		run ! contention $options
		assert_contains "$output" "$message"
	done <<-EOF
		-t -l|exclude each other
		-Y futex|unknown lock type 'futex'
		-F contended,acquired|unknown field 'acquired'
		-k wait|unknown field 'wait'
		-a|give one or the other
		-p web|'web' is not the id
		-x, --json|exclude each other
		--timeout 5|for a live run
		-o|who holds a lock
	EOF
	run -1 xperf lock report
	assert_contains "$output" "xperf lock contention -l"
}

@test "no control character in the name of a thread, function, lock or cgroup reaches the terminal" {
	local name='\x1b[2J\x07' options
	sed -i "s/pipe_read/&$name/; s/tasklist_lock/&$name/" kallsyms
	{
		echo "comm pid=10 name=\"c$name\" time=2"
		echo "cgroup id=7 path=\"/g$name\" time=2"
		begin 1000 10 0 $SPIN cgroup=7
		end 2000 10 0 cgroup=7
	} | build
	for options in {,-v,-t,-l,--lock-cgroup}' '{,-x:,--json}; do
		# shellcheck disable=SC2086
		contention $options >shown 2>&1
		assert_name_is_escaped "$options"
	done
}

@test "--tails adds the median and the 99th percentile, and --histogram the bins" {
	for us in {1..100}; do
		begin $((us * 1000000)) 7 0 $SPIN
		end $((us * 1001000)) 7 0
	done | build
	assert_equal "$(contention --tails -t -q -x ,)" "100, 5050000, 50500, 50000, 99000, 100000, 7, :7"
	assert_matches "$(contention --histogram -t)" '32.77 us - +65.54 us +33 +33.0% #{37}'$'\n'
	assert_equal "$(contention --histogram --json | jq -c '[.rows[].histogram[].count]')" \
		'[1,1,2,4,8,16,33,35]'
	run -1 contention --histogram -x ,
	assert_contains "$output" "--json gives the bins"
}
