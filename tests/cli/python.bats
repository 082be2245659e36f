#!/usr/bin/env bats
# Python's functions in profiles, and the advice where they are missing.

load common

setup() {
	common_setup
	require_perf_events
	cat >work.py <<-'END'
		import os, time
		def inner():
		    x = 0
		    for i in range(2000):
		        x = i if x is not i and x else 1
		def outer():
		    while time.process_time() < 0.4:
		        inner()
		open("pid", "w").write(str(os.getpid()))
		outer()
	END
}

teardown() {
	[[ ! -s pid ]] || rm -f "/tmp/perf-$(<pid).map"
}

# find_python CONDITION: sets PYTHON to one whose minor version meets it.
find_python() {
	for PYTHON in "${XPERF_PROGRAMS-}/python/bin/python3" \
		/usr/bin/python3 python3 python3.{12..15}; do
		! "$PYTHON" -c "import sys; sys.exit(not sys.version_info[1] $1)" 2>/dev/null || return 0
	done
	skip "no Python 3.N with N $1 is on PATH, or was fetched with micromamba"
}

profile() {
	teardown
	xperf record -e cpu-clock "$@" work.py
	teardown
	xperf report -i perf.data --stdio
}

# Nearly all samples of inner() have its callers, and the start of the program.
assert_whole_stacks() {
	assert_between "$(xperf report -i perf.data --folded | awk '/py::inner/ { all += $NF }
		/Py_BytesMain.*py::<module>.*py::outer.*py::inner/ { whole += $NF }
		END { print 100 * whole / all }')" 95 100
	assert_between "$(xperf report -i perf.data --folded | awk '{ all += $NF }
		/py::inner/ { inner += $NF } END { print 100 * inner / all }')" 50 100
}

@test "time in the interpreter loop brings advice, and --python follows it" {
	find_python '>= 12'
	provoke 'are in the interpreter loop of' 'record the command with --python' profile -- "$PYTHON"
	provoke 'are in the interpreter loop of' 'record the command with --python' xperf script -i perf.data
	remedied profile --python -- "$PYTHON"
	assert_whole_stacks
	remedied xperf script -i perf.data
	remedied xperf script -i perf.data -G
	remedied profile --call-graph unwind -- "$PYTHON" -X "$(grep -oP -- '-X \K\w+' provoked.err)"
	assert_whole_stacks
}

@test "--python names a forked worker, and a parent that is killed" {
	find_python '>= 12'
	cat >forks.py <<-'END'
		import os, time
		def spin():
		    end = time.process_time() + 0.15
		    while time.process_time() < end: pass
		def worker(): spin()
		def parent(): spin()
		child = os.fork()
		print(os.getpid(), flush=True)
		if not child:
		    worker()
		    os._exit(0)
		parent()
		os.wait()
		os.kill(os.getpid(), 9)
	END
	# shellcheck disable=SC2016
	xperf record -e cpu-clock --python -- sh -c '"$0" forks.py; true' "$PYTHON" >pids
	xargs -I{} rm /tmp/perf-{}.map <pids
	run -0 xperf report -i perf.data --folded
	assert_contains "$output" py::worker
	assert_contains "$output" py::parent
}

@test "an older Python is told to be too old, by report and by --python" {
	find_python '< 12'
	provoke 'are in the interpreter loop of' 'run Python 3.12 or later' profile -g -- "$PYTHON"
	provoke '--python has no effect on Python' 'use Python 3.12 or later' profile --python -- "$PYTHON"
	find_python '>= 12'
	remedied profile --python -- "$PYTHON"
	assert_contains "$(<remedied)" py::inner
}

@test "--python says where it cannot work" {
	run ! xperf record --python -p $$
	assert_contains "$output" 'only on a command that xperf starts'
	run -0 xperf record -e cpu-clock --python -- true
	assert_contains "$output" 'no Python was seen to run'
}
