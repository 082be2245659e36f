# Script lines of mkrecording for the scheduler's tracepoints. Times are in microseconds after
# second 1, and thread N is called tN unless NAMES[N] says otherwise. damage.bash loads it.

# sched_format NAME ID PRINT FIELD...
sched_format() {
	printf 'name: %s\nID: %s\n%s\n\nprint fmt: %s\n' "$1" "$2" "$(format_text "${@:4}")" "$3" >"$1.format"
}

# The states are S = 1, D = 2 and, as in no kernel, K = 4.
sched_events() {
	local name id=1 task=('char comm[16]:8:16' 'pid_t pid:24:4')
	sched_format switch 1 '"prev_state=%s", REC->prev_state ?
		__print_flags(REC->prev_state, "|", {1, "S"}, {2, "D"}, {4, "K"}) : "R"' \
		'char prev_comm[16]:8:16' 'pid_t prev_pid:24:4' 'int prev_prio:28:4' 'long prev_state:32:8' \
		'char next_comm[16]:40:16' 'pid_t next_pid:56:4' 'int next_prio:60:4'
	sched_format waking 2 '""' "${task[@]}"
	sched_format migrate_task 3 '""' "${task[@]}" 'int orig_cpu:28:4' 'int dest_cpu:32:4'
	sched_format stat_runtime 4 '""' "${task[@]}" 'u64 runtime:28:8'
	for name in switch waking migrate_task stat_runtime; do
		echo "event name=sched:sched_$name type=2 config=$((id++)) fields=+raw,callchain"
	done
	echo "formats files=switch.format,waking.format,migrate_task.format,stat_runtime.format"
	echo "machine cpus=2"
}

hex_words() {
	local word
	for word; do
		printf '%02x' $((word & 255)) $((word >> 8 & 255)) $((word >> 16 & 255)) $((word >> 24 & 255))
	done
}

hex_task() {
	local name=${NAMES[$1]-t$1} i
	for i in {0..15}; do printf '%02x' "'${name:i:1}"; done
	hex_words "$1"
}

# sched_hit EVENT TIME CPU TID PAYLOAD [KEY=VALUE...]
sched_hit() {
	echo "sample event=$1 time=$((1000000000 + $2 * 1000)) cpu=$3 pid=$4 kernel=1" \
		"ip=0xffffffff00001010 raw=$(hex_words 0 "$4")$5 ${*:6}"
}

# switched TIME CPU TID STATE NEXT [KEY=VALUE...]: thread N has the priority 100 + N.
switched() {
	sched_hit 0 "${@:1:3}" \
		"$(hex_task "$3" && hex_words $((100 + $3)) "$4" 0 && hex_task "$5" && hex_words $((100 + $5)))" "${@:6}"
}

# woke TIME CPU TID WOKEN
woke() {
	sched_hit 1 "${@:1:3}" "$(hex_task "$4")"
}

# moved TIME CPU TID MOVED FROM TO
moved() {
	sched_hit 2 "${@:1:3}" "$(hex_task "$4" && hex_words "$5" "$6")"
}

# ran TIME CPU TID LENGTH
ran() {
	sched_hit 3 "${@:1:3}" "$(hex_task "$3" && hex_words $(($4 * 1000)) 0)"
}

# Thread 1 waits for a CPU for 100, 1000 and 400 us, and thread 2, once moved, for 300 us.
sched_story() {
	woke 0 0 0 1
	switched 100 0 0 0 1
	switched 150 1 2 2 0
	woke 800 0 1 2
	moved 900 0 1 2 1 0
	ran 1099 0 1 990
	switched 1100 0 1 0 2
	ran 2099 0 2 980
	switched 2100 0 2 4 1
	ran 2599 0 1 490
	switched 2600 0 1 1 0 "$@"
	woke 4600 1 0 1
	switched 5000 1 0 0 1
	switched 7000 1 1 1 0
	switched 8000 0 0 0 3
}
