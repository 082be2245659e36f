#!/usr/bin/env bats
# -p on a process whose descendants are running already.
# shellcheck disable=SC2016  # the dollars are for the measured shells

load common
load record
load stat

# Sets SERVER: a shell with a child and a grandchild, which wait for $WORK and then each take 4000
# page faults in children of their own.
start_server() {
	mkfifo work finished never
	exec 7<>never 8<>work 9<>finished
	cat >server <<-END
		serve() {
			read -r pid _ </proc/self/stat; echo \$pid >>up
			read -r _ <&8; '$WORKLOADS/fault_family' 1000; echo >&9; read -r _ <&7
		}
		{ serve & serve; } &
		serve
	END
	in_background sh server
	SERVER=$PID
	wait_until eval '[[ -e up && $(wc -l <up) == 3 ]]'
	mapfile -t BACKGROUND <up
}

WORK=(sh -c 'printf "\n\n\n" >&8; for i in 1 2 3; do read -r _ <&9; done')

eval "record_$(declare -f teardown)"
teardown() {
	[[ -z ${POSTMASTER-} ]] || { kill -QUIT "$POSTMASTER" && finish "$POSTMASTER"; } || true
	record_teardown
}

@test "-p says how many descendants it leaves out" {
	start_server
	run -0 count -e faults:u -p "$SERVER" "${WORK[@]}"
	assert_contains "$output" "-p leaves out 2 descendants that are running already; add --descendants"
	assert_between "$(total faults:u)" 4000 4500
}

@test "a report on such a recording advises --descendants, not a higher rate" {
	start_server
	xperf record -q -e faults:u -c 100000 -p "$SERVER" true
	run -0 xperf report --stdio
	assert_contains "$output" "while recording: -p leaves out 2 descendants"
	assert_lacks "$output" "higher -F"
}

@test "stat --descendants counts each once, even one that is named too" {
	start_server
	run -0 count -e faults:u --descendants -p "$SERVER,$(pgrep -P "$SERVER")" "${WORK[@]}"
	assert_lacks "$output" "leaves out"
	assert_between "$(total faults:u)" 12000 13500
}

@test "record --descendants samples each once, with its name and mappings" {
	start_server
	xperf record -q -e faults:u -c 1 -m 4M --descendants -p "$SERVER" "${WORK[@]}"
	assert_equal "$(samples_of sym touch_pages) $(samples_of dso '[unknown]')" "12000 0"
	assert_empty "$(reported '.events[0].rows[].comm | select(startswith(":"))' -s comm)"
}

@test "--descendants has the waits of those that sleep throughout" {
	require_root
	start_server
	xperf record -q --off-cpu --descendants -p "$SERVER" sleep 0.05
	assert_equal "$(reported '.events[0].rows | length' --wall -s pid)" 3
}

@test "every command with -p takes --descendants, and only with -p" {
	local command
	for command in stat record top trace 'trace record' 'mem record' 'c2c record' 'lock record' 'lock contention'; do
		# shellcheck disable=SC2086
		assert_contains "$(xperf $command --help)" --descendants
	done
	run -125 xperf stat --descendants true
	assert_contains "$output" "--descendants needs -p"
	run -1 xperf lock contention -i perf.data -p 1 --descendants
	assert_contains "$output" "for a live run"
}

@test "xperf and its command are no descendants to measure" {
	run -0 sh -c '"$@" -p $$ "$0" 5000; true' "$WORKLOADS/fault_family" \
		"$XPERF" stat -j -o counts -e faults:u,task-clock --descendants
	assert_empty "$(key faults:u counter-value | matching -E '^[0-9]{3}')"
	run -0 sh -c '"$@" -p $$ true; true' - "$XPERF" stat -e faults:u
	assert_lacks "$output" "leaves out"
}

@test "children that start and end while xperf attaches are no failure, and none counts twice" {
	in_background "$WORKLOADS/churn" 1000000 0
	for _ in {1..10}; do
		run -0 xperf stat -e faults,task-clock,user_time --descendants -p "$PID" true
		run -0 xperf record -e faults:u -c 1 --descendants -p "$PID" sleep 0.01
		# Each event on a thread writes an EXIT.
		xperf script --show-task-events 2>/dev/null | matching -o 'EXIT([0-9:]*)' >>ends
	done
	[[ -s ends ]] || skip "the machine is too busy for a child to end"
	assert_empty "$(sort ends | uniq -d)"
}

@test "a descendant's time stays in user_time while it is a zombie" {
	mkfifo go
	in_background sh -c '{ read -r _ <go; exec "$0" 300; } & echo $! >child; exec sleep 600' "$WORKLOADS/split"
	wait_until runs "$PID" sleep
	count -e user_time,system_time --descendants -p "$PID" sh -c \
		'echo >go; until grep -q "^State:.Z" "/proc/$(cat child)/status"; do sleep 0.02; done'
	assert_between $(($(value user_time) + $(value system_time))) 280e6 1000e6
}

@test "descendants that this user may not measure are counted and passed over" {
	require_root
	require_unprivileged
	in_background sh -c 'sleep 600 & echo $! >other; exec setpriv --reuid 65534 --regid 65534 --clear-groups sleep 600'
	wait_until runs "$PID" sleep
	BACKGROUND+=("$(<other)")
	run -0 unprivileged ./xperf stat -e faults --descendants -p "$PID" true
	assert_contains "$output" "--descendants leaves out 1 of 1"
}

# Sets POSTMASTER and PGBENCH. The server runs from a copy, as the cache may be closed to its user.
start_postgresql() {
	local root programs as=()
	for root in "${XPERF_PROGRAMS-}" ''; do
		programs=$(printf '%s\n' "$root"/usr/lib/postgresql/*/bin/postgres | tail -n 1)
		[[ ! -x $programs ]] || break
	done
	[[ -x $programs ]] || skip "PostgreSQL is not installed"
	programs=${programs#"$root"/} programs=${programs%/*}
	UNPRIVILEGED_DIR=$(mktemp -d /tmp/xperf-test-XXXXXX)
	(cd "$root/" && cp -r --parents "$programs"/{postgres,initdb,pgbench} "${programs%/*}"/lib/*.so \
		usr/share/postgresql "$UNPRIVILEGED_DIR")
	cd "$UNPRIVILEGED_DIR" || return
	((EUID != 0)) || { chown -R 65534 . && as=(setpriv --reuid 65534 --regid 65534 --clear-groups); }
	PGBENCH=("$programs/pgbench" -h "$PWD" -p 5432 -U bench)
	"${as[@]}" "$programs/initdb" -N -A trust -U bench --locale C -D data >/dev/null
	in_background "${as[@]}" "$programs/postgres" -D data -k "$PWD" -p 5432 -c listen_addresses= \
		-c fsync=off -c autovacuum=off -c jit=off
	POSTMASTER=$PID
	wait_until grep -qs ^ready data/postmaster.pid
}

@test "PostgreSQL: cmdline tells the running writer from a new backend" {
	start_postgresql
	xperf record -q -e cpu-clock:u --cmdlines -p "$POSTMASTER" --descendants "${PGBENCH[@]}" -i -q -s 2 postgres
	assert_contains "$(xperf report --tasks -s cmdline)" "postgres: walwriter"
	assert_matches "$(xperf report -q -s cmdline | head -n 1)" 'postgres: bench postgres \[local\]'
}

@test "PostgreSQL under pgbench: --descendants has the CPU time that /proc and perf give" {
	require_perf
	start_postgresql
	"${PGBENCH[@]}" -i -q postgres
	echo 'select sum(abalance) from pgbench_accounts;' >query
	in_background "${PGBENCH[@]}" -n -f query -c 2 -T 600 postgres
	wait_until eval '(($(pgrep -c -P "$POSTMASTER" -f "bench postgres") == 2))'
	# The server is idle before and after the command, so /proc and the counters cover the same work.
	cat >load <<-END
		used() {
			for pid in $POSTMASTER \$(pgrep -P $POSTMASTER); do sed 's/.*) //' /proc/\$pid/stat; done |
				awk '{ ticks += \$12 + \$13 + \$14 + \$15 } END { print int(ticks * 1000 / $(getconf CLK_TCK)) }'
		}
		pause() {
			kill -STOP $PID
			while ps -o stat=,args= --ppid $POSTMASTER | grep -qE '^[^S]|SELECT|parallel'; do sleep 0.02; done
		}
	END
	sh -c '. ./load; pause'
	work=(sh -c '. ./load; before=$(used); kill -CONT "$0"
		until [ $(($(used) - before)) -ge "$1" ]; do sleep 0.2; done; pause; echo $(($(used) - before)) >ms' "$PID")
	# The kernel keeps task-clock and the times in /proc by different clocks, which part when a
	# hypervisor takes the CPU. So task-clock is held between perf's over a span within xperf's
	# and one around it.
	oracle=(perf stat '-x,' -e task-clock -p "$POSTMASTER,$(pgrep -d, -P "$POSTMASTER")")
	"${oracle[@]}" -o outer -- "$XPERF" stat -j -o counts -e task-clock,user_time,system_time \
		-p "$POSTMASTER" --descendants "${oracle[@]}" -o inner -- "${work[@]}" 2000
	ms=$(<ms)
	assert_between $((($(total user_time) + $(total system_time)) / 1000000)) $((ms * 95 / 100)) $((ms * 105 / 100))
	assert_between "$(total task-clock)" "$(awk -F, '/task-clock/ { print int($1) }' inner)" \
		"$(awk -F, '/task-clock/ { print int($1) + 1 }' outer)"

	run -0 count -e task-clock -p "$POSTMASTER" "${work[@]}" 200
	assert_contains "$output" "-p leaves out $(pgrep -c -P "$POSTMASTER") descendants"
	assert_between "$(total task-clock)" 0 20
}

@test "PostgreSQL's markers are found by name, and its queries timed in backends that start later" {
	require_root
	start_postgresql
	[[ -w /sys/kernel/tracing/uprobe_events ]] || skip "probes cannot be defined here"
	[[ -n $(xperf probe -x "/proc/$POSTMASTER/exe" -F 'sdt_*') ]] || skip "this PostgreSQL has no markers"
	"${PGBENCH[@]}" -i -q postgres
	echo 'select pg_sleep(0.005);' >query
	xperf trace -S --json -o out -p "$POSTMASTER" -e 'sdt_postgresql:query__start query=arg1:string' \
		--filter 'query ~ "*pg_sleep*"' \
		--span 'sdt_postgresql:query__start query=arg1:string,sdt_postgresql:query__done' \
		"${PGBENCH[@]}" -n -f query -c 2 -t 10 postgres
	assert_equal "$(jq -r 'select(.type == "span" and .duration_ns >= 5000000) | .begin.query' out | uniq -c | xargs)" \
		'20 select pg_sleep(0.005);'
}

@test "PostgreSQL under pgbench: --off-cpu with unwinding has room for a burst, and names the client" {
	require_root
	require_event sched:sched_waking
	(($(awk '$1 == "MemTotal:" { print $2 }' /proc/meminfo) / $(getconf _NPROCESSORS_ONLN) >= 4 << 20)) ||
		skip "with under 4 GiB for each CPU, the rings are smaller"
	start_postgresql
	"${PGBENCH[@]}" -i -q postgres
	# The stacks of these transactions fit in one ring, however late the recorder comes to read it.
	xperf record -q --off-cpu -F 99 --call-graph unwind --descendants -p "$POSTMASTER" \
		"${PGBENCH[@]}" -n -S -c 8 -j 2 -t 150 postgres
	assert_equal "$(reported .lost --wall -s state)" 0
	assert_between "$(reported '.events[0].rows[] | select(.state == "queued" and .waker == "pgbench").samples' \
		--wall --no-children -s state,waker)" 100 10000
}
