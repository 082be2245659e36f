# xperf script, on built recordings. script_perf.bats compares it with perf on real ones.

load common
load report

# listed [OPTION...]: the lines without their padding, with | between them.
listed() {
	xperf script -i perf.data "$@" 2>/dev/null | awk 'NF { $1 = $1; print }' | paste -s -d '|'
}

# Samples with the periods 1 to 4, of different tasks, CPUs, times and code.
four_samples() {
	echo 'event name=cycles:u type=0'
	echo 'event name=faults type=1 config=2'
	functions alpha beta
	echo 'comm name=one pid=1'
	echo 'comm name=two pid=2'
	echo 'mmap pid=2 path=/no/such/library.so start=0x4000 size=0x1000 offset=0x2000'
	echo "sample period=1 time=1000000000 kernel=1 ip=$(at 0)"
	echo "sample period=2 time=2000000000 kernel=1 ip=$(at 1) cpu=1 event=1"
	echo "sample period=3 time=3500000001 kernel=1 ip=$(at 0) pid=2 tid=3"
	echo 'sample period=4 time=4000000000 ip=0x4010 pid=2'
}

@test "records come in time order across rings and rounds, each with the name of its moment" {
	recording <<-EOF
		event name=cycles
		comm name=before time=1000
		sample ip=1 period=1 time=10000
		sample ip=1 period=4 time=40000
		round
		sample ip=1 period=2 time=20000 cpu=1
		comm name=after time=25000 cpu=1
		sample ip=1 period=5 time=50000 cpu=1
		sample ip=1 period=3 time=30000 cpu=2
		round
	EOF
	assert_equal "$(listed -F comm,period)" 'before 1|before 2|after 3|after 4|after 5'
}

@test "shuffled samples are all listed, in order, from a file, a pipe and a compressed stream" {
	awk 'BEGIN {
		srand(7)
		print "event name=cycles"
		for (round = 0; round < 40; round++) {
			for (i = 0; i < 100; i++)
				print "sample ip=1 time=" 1000 + round * 1000 + int(rand() * 1000)
			print "round"
		}
	}' >script
	local expected form
	expected=$(sed -n 's/^sample.*time=//p' script | sort -n)
	for form in '' --pipe -z; do
		recording $form <script
		assert_equal "$(xperf script -i - --json <perf.data | jq .time_ns)" "$expected"
	done
}

@test "a record that comes too late for its place is listed and told of" {
	{
		printf '%s\n' 'event name=cycles' 'sample ip=1 time=5000' round round
		# Enough for the late one to be in another batch.
		for _ in 1 2 3 4; do printf '%s\n' 'sample ip=1 repeat=50000' round; done
		echo 'sample ip=1 time=1000'
	} | recording
	xperf script -F time >out 2>notes
	assert_equal "$(wc -l <out)" 200002
	assert_contains "$(<notes)" '1 records were written too late'
}

@test "-F replaces or changes the default, for all events or for one type" {
	four_samples | recording
	assert_equal "$(listed -C 1)" 'one 1 [001] 2.000000: 2 faults: ffffffff00001110 beta+0x10 (beta)'
	assert_equal "$(listed -C 1 -F +pid,-ip -F -cpu)" 'one 1/1 2.000000: 2 faults:'
	assert_equal "$(listed -F period -F sw:+event)" '1|2 faults:|3|4'
	assert_equal "$(listed -F period -F hw:)" 2
	assert_equal "$(listed --tid 2 -F ip,dsoff)" '4010 (/no/such/library.so+0x2010)'
	assert_equal "$(listed --pid 2 -F time --ns)" '3.500000001:|4.000000000:'
	assert_equal "$(listed --pid 2 -F time --reltime)" '0.000000:|0.499999:'
	assert_equal "$(listed -F time --deltatime)" '0.000000:|1.000000:|1.500000:|0.499999:'
}

@test "every place in a function has its own offset, in the fields of its event" {
	{
		echo 'event name=cycles type=0'
		echo 'event name=faults type=1 config=2'
		functions f{0..39}
		awk 'BEGIN {
			srand(3)
			for (i = 1; i <= 30000; i++) {
				event = int(rand() * 2); which = int(rand() * 41); offset = int(rand() * 256)
				ip = sprintf("ffffffff%08x", 4096 + which * 256 + offset)
				print "sample kernel=1 event=" event " ip=0x" ip
				if (i % 1000 == 0) print "round"
				name = which == 40 ? "[unknown]" : "f" which
				print ip, name (event || which == 40 ? "" : sprintf("+0x%x", offset)) >"expected"
			}
		}'
	} | recording
	local threads
	for threads in 1 3; do
		XPERF_THREADS=$threads xperf script -i perf.data -F hw:ip,sym,symoff -F sw:ip,sym 2>/dev/null |
			awk '{ $1 = $1; print }' | cmp - expected
	done
}

@test "each filter keeps its samples" {
	four_samples | recording
	local filter expected
	echo beta >names
	while IFS='>' read -r filter expected; do
		# shellcheck disable=SC2086  # the filter is several words
		assert_equal "$filter $(listed -F period $filter)" "$filter $expected"
	done <<-EOF
		--comms one>1|2
		--pid 2>3|4
		--tid 3,1>1|2|3
		-C 1>2
		--dsos /no/such/library.so>4
		--symbols alpha>1|3
		-S file://names>2
		-S 0x4008 --addr-range 9>4
		-S 0x4008 --addr-range 8>
		--symbol-filter et>2
		-U>1|2|3
		--event cycles>1|3|4
		--time 2,3.6>2|3
		--time 50%-100%>3|4
		--switch-on faults>3|4
		--switch-off faults --show-on-off-events>1|2
		--comms one -S alpha>1
	EOF
	run -0 xperf script --comms three
	assert_contains "$output" 'no sample passes the filters'
}

@test "what cannot be shown is refused with a remedy" {
	four_samples | recording
	local arguments expected
	while IFS='>' read -r arguments expected; do
		# shellcheck disable=SC2086  # the arguments are several words
		run -1 xperf script -i perf.data $arguments
		assert_contains "$output" "$expected"
	done <<-EOF
		-F +addr>record with -d
		-F tod>record with -k
		-F perod>did you mean 'period'
		-F comm,-ip>mixes plain fields
		-F soft:ip>the types are
		-F ,>list of fields is empty
		-F +insn>xperf annotate
		--event misses>it has cycles:u, faults
		--json --header>text only
		-s x.py>--json
		perf.data>with -i
	EOF
}

@test "a group's members get their changes, which filters do not alter" {
	recording <<-EOF
		event name=cycles fields=+read
		event name=misses fields=+read period=0
		group leader=0 size=2
		sample ip=1 read=100,7 time=1000000000
		sample ip=1 read=250,7 time=2000000000
		sample ip=1 read=300,9 time=3000000000
	EOF
	assert_equal "$(listed -F period,event)" '100 cycles:|7 misses:|150 cycles:|50 cycles:|2 misses:'
	assert_equal "$(listed -F period,event --time 2.5,)" '50 cycles:|2 misses:'
}

@test "a broken chain ends in a mark and is told of; one that the user shortens is not" {
	{
		echo 'event name=cycles fields=+callchain'
		functions alpha beta
		echo "sample kernel=1 ip=$(at 0) callchain=kernel,$(at 0),$(at 1),user,0x999"
	} | recording
	assert_equal "$(listed -F ip,sym)" 'ffffffff00001010 alpha|ffffffff00001110 beta|0 [cut]'
	assert_contains "$(xperf script 2>&1 >/dev/null)" 'record with --call-graph unwind'
	assert_equal "$(xperf script --json | jq -c '[.sym, .callchain[].sym, .cut]')" '["alpha","alpha","beta",true]'
	for option in --max-stack=1 --stop-bt=alpha -G; do
		assert_equal "$(xperf script -F ip,sym $option 2>&1 | xargs)" 'ffffffff00001010 alpha'
	done
}

@test "a data source and branches are decoded in text and in JSON" {
	{
		echo 'event name=loads type=4 fields=+addr,data_src,weight,branches'
		functions alpha beta
		echo "sample kernel=1 ip=$(at 0) addr=0xbeef weight=40 data_src=0x10668100842" \
			"branches=$(at 0),$(at 1),0x400051,0,0,0"
	} | recording
	assert_contains "$(listed)" 'beef 10668100842 |OP LOAD|LVL L3 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK N/A 40 '
	assert_contains "$(listed -F brstacksym)" 'alpha+0x10/beta+0x10/M/-/-/5/CALL'
	assert_equal "$(xperf script --json |
		jq -c '[.addr, .weight, .data_src.level, (.brstack[] | .from.sym, .to.sym, .mispredicted, .cycles)]')" \
		'["0xbeef",40,"L3 hit","alpha","beta",true,5]'
}

@test "no name reaches the output raw, and every line of JSON is an object" {
	local name='a\x1b[2J\x0a\x22\xff'
	recording <<-EOF
		event name="$name" fields=+cgroup,callchain
		comm name="$name"
		cgroup id=5 path="$name"
		mmap path="/$name" start=0x1000 size=0x1000
		ksymbol name="$name" address=0xffffffff00001000 size=0x100
		fork pid=2 ppid=1
		switch out=1
		lost count=3
		throttle
		sample kernel=1 ip=$(at 0) cgroup=5 callchain=kernel,$(at 0),user,0x1010
		exit
	EOF
	xperf script --show-all-events -F +cgroup,+srcline >out 2>&1
	assert_contains "$(<out)" 'a\x1b[2J\x0a"\xff+0x10'
	assert_contains "$(<out)" '3 records were lost'
	xperf script --show-all-events --json >json 2>>out
	assert_empty "$(cat out json | LC_ALL=C tr -d '\t\n -~')"
	assert_equal "$(jq -R -r 'fromjson.type' json | xargs)" 'comm cgroup mmap ksymbol fork switch lost throttle sample exit'
	assert_equal "$(jq -c 'select(.type == "sample").comm' json)" '"a\u001b[2J\n\"\\xff"'
}

@test "--per-event-dump gives each event a file of its own beside the input" {
	printf '%s\n' 'event name=../cpu/x/' 'event name=twin' 'event name=twin' 'sample ip=1 period=1 repeat=2' \
		round 'sample ip=1 period=2 event=1' 'sample ip=1 period=3 event=2' round | recording
	assert_equal "$(listed -F period --per-event-dump --show-round-events)" \
		'PERF_RECORD_FINISHED_ROUND|PERF_RECORD_FINISHED_ROUND'
	assert_equal "$(cat perf.data..._cpu_x_.dump perf.data.twin.dump perf.data.twin.dump.2 | xargs)" '1 1 2 3'
}

@test "a closed pipe ends it quietly, and a full disk does not" {
	printf '%s\n' 'event name=cycles' 'sample ip=1 repeat=20000' | recording
	head -1 <(xperf script 2>notes) >out
	(
		trap '' PIPE
		xperf script 2>>notes | head -1 >>out
	)
	assert_equal "$(wc -l <out) $(<notes)" '2 '
	run -1 bash -c "'$XPERF' script >/dev/full"
	assert_contains "$output" 'No space left'
}

@test "a recording that is cut short is listed as far as it is whole" {
	printf '%s\n' 'event name=cycles' 'sample ip=1 repeat=100' | recording --pipe
	head -c -500 perf.data | xperf script -F period >out 2>notes
	assert_between "$(wc -l <out)" 80 99
	assert_matches "$(<notes)" 'cut short|incomplete'
}

@test "memory does not grow with the samples" {
	require_command /usr/bin/time
	[[ $BUILD != *asan* ]] || skip "a sanitizer holds freed memory back"
	peak_kb() {
		{
			echo 'event name=cycles'
			for _ in $(seq "$1"); do printf '%s\n' 'sample ip=1 repeat=10000' round; done
		} | "$TOOLS/mkrecording" --pipe - | /usr/bin/time -f %M -o peak "$XPERF" script -i - >/dev/null
		cat peak
	}
	assert_between "$(peak_kb 200)" 1 $(($(peak_kb 20) + 16000))
}

@test "the remedy for a loss fits the events and the cause" {
	while IFS='|' read -r event loss remedy; do
		printf '%s\n' "event name=e $event" 'sample ip=1' "$loss" | "$TOOLS/mkrecording" perf.data
		assert_contains "$(xperf script -i perf.data 2>&1)" "; record with $remedy"
	done <<-EOF
		freq=100|lost count=1|a larger -m or a lower -F
		period=100|lost count=1|a larger -m or a larger -c
		type=2|lost count=1|a larger -m or fewer events
		freq=100|lost count=1 samples=1|a lower -F
		period=100|throttle|a larger -c
	EOF
}
