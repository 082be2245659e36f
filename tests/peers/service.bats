#!/usr/bin/env bats
# The service of Documentation/fleets.md, taken from the page.

load ../cli/common
load ../cli/record

# block LANGUAGE: the page's only block of it.
block() {
	sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{ /^\`\`\`/!p }" "$ROOT/Documentation/fleets.md"
}

# start_service: sets PID. Only the script's place, the directory and the store differ from the page.
start_service() {
	local line words
	line=$(block ini | sed -z 's/\\\n/ /g' | sed -n "s|/etc/xperf/|$PWD/|; s/^ExecStart=//p")
	# systemd would expand these. Without them, it splits a line as xargs does.
	[[ $line != *[\$%\\]* ]]
	mapfile -t words < <(xargs printf '%s\n' <<<"$line")
	in_background env -i -C state PATH="$BUILD:/usr/bin:/bin" HOME="$PWD/home" \
		PYROSCOPE="http://127.0.0.1:$(<port)" "${words[@]}" 2>>journal
	wait_until records
}

records() {
	[[ $(readlink "/proc/$PID/fd/"*) == *"$PWD/state/perf.data"$'\n'* ]]
}

@test "systemd accepts the unit" {
	require_command systemd-analyze
	block ini | sed "s|^ExecStart=xperf |ExecStart=$XPERF |" >xperf.service
	run -0 systemd-analyze verify ./xperf.service
	assert_lacks "$output" xperf.service
	echo 'Restarts=never' >>xperf.service
	assert_contains "$(systemd-analyze verify ./xperf.service 2>&1 || true)" Restarts
}

@test "the service sends labelled profiles, outlives a store that is down and a kill, and writes nothing else" {
	require_root
	require_command curl
	require_command go
	skip_if_refused "cannot sample cgroups" xperf record -a --all-cgroups -o trial.data true
	mkdir state home
	block bash >send
	in_background python3 "$BATS_TEST_DIRNAME/store.py" 2>/dev/null
	wait_until test -e port

	start_service
	kill -KILL "$PID"
	finish "$PID" || true
	start_service
	touch down
	"$WORKLOADS/split" 200
	kill -USR2 "$PID"
	wait_until grep -q 'ended with status 22' journal
	rm down
	began=$(date +%s)
	cp "$WORKLOADS/split" served
	./served 700
	kill -TERM "$PID"
	finish "$PID"

	assert_equal "$(wc -l <requests)" 2
	assert_matches "$(tail -n 1 requests)" '^/ingest\?name=xperf&format=pprof&from=[0-9]{10}&until=[0-9]{10}$'
	assert_contains "$(go tool pprof -top -noinlines -tagfocus comm=served body.2)" sixty
	labels=$(go tool pprof -raw body.2 | grep -A 1 -F 'comm:[served]')
	assert_contains "$labels" "host:[$(uname -n)]"
	assert_contains "$labels" "cgroup:[/"
	assert_between "$(grep -oP 'time:\[\K\d+' <<<"$labels" | sort | tail -n 1)" $((began - 11)) "$(date +%s)"
	assert_contains "$(<journal)" "earlier runs have left 1 file"
	assert_matches "$(cd state && shopt -s dotglob && echo *)" '^(perf.data.[0-9]{16} ){2}perf.data.old$'
	assert_empty "$(ls -A home)"
}
