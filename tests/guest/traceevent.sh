# shellcheck shell=bash
# This kernel is older, for another architecture, and has other tracepoints.
load traceevent

test_the_evaluator_and_libtraceevent_agree_on_every_format() {
	xperf list sched:sched_switch >/dev/null # mounts tracefs
	check_every_format /sys/kernel/tracing
}
