# Small recordings of every kind, to be damaged. Each function fills the current directory.

# shellcheck source=tests/cli/sched.bash
source "$(dirname "${BASH_SOURCE[0]}")/sched.bash"

# build_recording NAME <SCRIPT: as a file and as a pipe.
build_recording() {
	local script
	script=$(cat)
	"$TOOLS/mkrecording" "$1.data" <<<"$script"
	"$TOOLS/mkrecording" --pipe "$1-pipe.data" <<<"$script"
}

# format_text DECLARATION:OFFSET:SIZE...: the fields of a tracepoint's format.
format_text() {
	local field declaration offset size
	echo format:
	for field in 'unsigned short common_type:0:2' 'int common_pid:4:4' '' "$@" ''; do
		IFS=: read -r declaration offset size <<<"$field"
		echo "${field:+	field:$declaration;	offset:$offset;	size:$size;	signed:0;}"
	done
}

tasks_script() {
	cat <<-'END'
		build_id path=/other id=00112233445566778899
		machine hostname=h release=1 arch=x86_64 cpuid=GenuineIntel-6-8F cpus=2
		comm name=first exec=1
		mmap path=/program start=0x10000 size=0x4000
		mmap path=//anon start=0x1000 size=0x1000
		mmap path=/jit-1.dump start=0x9000 size=0x1000
		mmap path=[heap] start=0x20000 size=0x1000 data=1
		mmap path=[kernel.kallsyms]_text kernel=1 start=0xffff0000 size=0x1000 offset=0xffff0000
		mmap path=/lib/a-b.ko kernel=1 legacy=1 start=0xffff2000 size=0x1000
		ksymbol name=bpf_prog address=0xffff4000 size=0x100
		fork pid=2 ppid=1
		fork pid=1 tid=3 ppid=1
		cgroup id=5 path=/a
		cmdline name=first text="first -x" ppid=2
	END
}

# Needs no right to measure.
build_recordings() {
	local load=0x142 hitm=0x600800842 store=0x144 wait=00000000010000000010ffff0000000001000000
	local waker=010000000300000061000000000000000000000000000001
	local blocker=050000000000000062000000000000000000000000000001
	build_recording plain <<-END
		event name=cycles type=0 fields=+cgroup
		event name=faults config=2 freq=99
		$(tasks_script)
		sample ip=0x11200 cgroup=5 repeat=3 ip_step=0x40
		round
		sample ip=0x1010 pid=2 cpu=1 event=1
		sample ip=0xffff4010 kernel=1 tid=3
		lost count=3
		throttle
		switch out=1
		exit pid=2 ppid=1
	END
	build_recording calls <<-END
		event name=cycles type=0 fields=+callchain,regs,stack regs=0x1c0
		$(tasks_script)
		sample ip=0xffff4010 kernel=1 callchain=kernel,0xffff4010,user,0x11200,0x11240,0x11200,0 repeat=2
		sample ip=0x11200 callchain=user regs=0x7010,0x7000,0x11200 stack=00000000000000001070000000000000
	END
	build_recording deferred <<-END
		event name=cycles type=0 fields=+callchain defer=1
		sample ip=0xffff4010 kernel=1 callchain=kernel,0xffff4010,0xfffffffffffffd80,7
		record type=22 words=7,2,0x11200,0x11240,0x100000001,9000,0
	END
	build_recording group <<-END
		event name=cycles type=0 fields=+read inherit=1
		event name=instructions type=0 config=1 fields=+read inherit=1
		group leader=0 size=2 name=both
		sample ip=0x11200 read=10,20
		sample ip=0x11240 read=30,25
	END
	build_recording branches <<-END
		event name=cycles type=0 fields=+branches branch_type=8
		$(tasks_script)
		sample ip=0x11200 branches=0x11200,0x11240,0x51,0xffff4010,0x1010,2
	END
	build_recording memory <<-END
		event name=accesses type=4 fields=+addr,data_src,weight_struct,phys_addr,data_page_size
		$(tasks_script)
		sample ip=0x11200 addr=0x20008 data_src=$load weight=9 weight2=3 phys_addr=0x5008 data_page_size=4096
		sample ip=0x11200 addr=0x20008 data_src=$hitm weight=90 tid=3 cpu=1 repeat=2
		sample ip=0x11240 addr=0x20010 data_src=$store
	END
	build_recording memory-time <<-END
		event name=mem-time config1=0x6d01 fields=+addr,data_src
		$(tasks_script)
		sample ip=0x11200 addr=0x20008 data_src=4
		sample ip=0x11240 addr=0x20010 data_src=2 tid=3 cpu=1
		sample ip=0x11200 addr=0x20008 data_src=6
		sample ip=0x11210 data_src=1
	END
	build_recording locks <<-END
		event name=lock:contention_begin type=2 config=1 fields=+raw,callchain
		event name=lock:contention_end type=2 config=2 fields=+raw
		$(tasks_script)
		sample kernel=1 ip=0xffff4010 callchain=kernel,0xffff4010 raw=$wait repeat=2
		sample kernel=1 ip=0xffff4010 event=1 raw=$wait
		sample kernel=1 ip=0xffff4010 event=1 raw=$wait tid=3
	END
	build_recording path <<-END
		event name=cpu-clock fields=+callchain switches=1 on_exec=1
		event name=offcpu-time config=10 fields=+callchain,aux
		$(tasks_script)
		sample ip=0x11200 pid=2 period=900 repeat=2
		switch pid=2 out=1
		sample event=1 pid=2 period=500 waker=timer
		sample event=1 period=4000 waker=2
		sample event=1 period=1000 queued=1 waker=2
		exit pid=1
	END
	build_recording waits <<-END
		event name=cpu-clock fields=+callchain
		event name=offcpu-time config=10 fields=+callchain,cgroup,aux
		event name=offcpu-waker config=10 fields=+callchain
		$(tasks_script)
		sample ip=0x11200 callchain=user,0x11200
		sample event=2 ip=0x11240 callchain=user,0x11240,0x11200 tid=3 time=90000 period=500
		sample event=1 ip=0xffff4010 kernel=1 time=90000 period=500 aux=$waker
		sample event=1 ip=0xffff4010 kernel=1 time=91000 period=1000 queued=1 aux=$waker$blocker
	END
	build_recording scheduler <<-END
		$(sched_events)
		$(tasks_script | grep -v ^machine)
		$(sched_story callchain=kernel,0xffff4010,user,0x11200)
		lost count=3
	END
	rm ./*.format
	"$TOOLS/mkrecording" -z compressed.data <<-END
		event name=cycles type=0
		$(tasks_script)
		sample ip=0x11200 repeat=50 ip_step=8
		round
		kill
	END
}

# record_briefly NAME OPTION...: leaves no file where this user or kernel cannot record that.
record_briefly() {
	"$XPERF" record -q -o "$1.data" "${@:2}" -- "$WORKLOADS/fault_threads" 24 2 >/dev/null 2>&1 ||
		rm -f "$1.data"
}

make_recordings() {
	local own=(-e '{faults,minor-faults}:u' -c 8 -M 'ratio=faults/minor\-faults' --file-interval 1
		-f '/proc/meminfo,key=MemFree,name=level' -F '/proc/stat,key=ctxt,name=total')
	record_briefly own "${own[@]}"
	record_briefly own-compressed -z "${own[@]}"
	local target
	for target in -i '-a -A'; do
		# shellcheck disable=SC2086  # several words
		"$XPERF" stat record -q -o "counts${target// /}.data" $target -I 5 -e faults:u,duration_time "${own[@]:4}" \
			sleep 0.01 2>/dev/null || true
	done
	"$XPERF" stat record -q -o - -e faults:u,user_time true >counts-pipe.data 2>/dev/null || rm counts-pipe.data
	record_briefly calls-recorded -e faults:u -c 16 -g
	record_briefly memory-recorded -e faults:u -c 8 -d -W
	record_briefly tracepoint -e sched:sched_switch,sched:sched_process_exec,syscalls:sys_exit_mmap
	"$XPERF" trace record -q -o system-calls.data -- "$WORKLOADS/known_calls" count 4 >/dev/null 2>&1 ||
		rm -f system-calls.data
}

# The commands that read a recording, as tests/tools/damage.c takes them.
reading_commands() {
	local read='-i damaged.data --symfs root --kallsyms kallsyms'
	cat <<-END
		report $read --stdio --header -I --group -n
		report $read --json -s comm,pid,tid,dso,symoff,cpu,socket,cgroup,time
		report $read --stdio -H -g fractal,0,caller --time 10%-90%
		report $read --stdio -b
		report $read --stats
		report $read --tasks -s cmdline
		report $read --folded
		report $read --pprof /dev/null
		report $read --html /dev/null
		report $read --trace-json /dev/null
		report $read --json --when level>1|total>0
		report $read -i root/intact.data --json -g -s host,comm,pid,dso,sym,cpu,cgroup,cmdline
		report $read -i root/intact.data --trace-json /dev/null --time 00:00,24:00
		report $read -i root/intact.data --html /dev/null
		mem report $read --stdio -F +op,cache,memory,snoop,dtlb
		mem report $read -D
		c2c report $read --stdio --show-all --no-source
		diff --symfs root --kallsyms kallsyms --json damaged.data damaged.data
		diff --symfs root --kallsyms kallsyms --wall damaged.data damaged.data
		diff --symfs root --kallsyms kallsyms --when level>1 damaged.data
		evlist -i damaged.data -v -g
		buildid-list -i damaged.data -H --symfs root
		annotate $read --stdio
		annotate $read --stdio --data-type
		lock contention -i damaged.data --kallsyms kallsyms
		sched latency -i damaged.data --histogram
		sched timehist $read -SwMnVP --state --show-prio
		sched timehist $read -SI --json --time 10%-90%
		report $read --stdio --histogram
		report $read --stdio --wall
		report $read --stdio --critical-path -s cmdline,sym
		report $read --stdio --latency -s parallelism,cmdline
		report $read --json --wall -s state,waker,blocker
		script $read --show-all-events --show-files
		script $read --json
		stat report -i damaged.data --summary -M twice=2*faults:u
		stat report -i damaged.data -j --per-core
		script $read -D
		report $read -D
		report $read --stdio -T
		data convert $read --to-json -
		inject -i damaged.data --symfs root -o /dev/null -B -b --jit
		inject -i damaged.data --symfs root -o copy.data --buildid-all
		buildid-cache -M damaged.data
		trace $read -S
		trace $read -S --span raw_syscalls:sys_enter,raw_syscalls:sys_exit
		trace $read -S --json
	END
}
