# Scratch cgroups. A test file that loads this calls remove_scratch_cgroups in its teardown().
# shellcheck disable=SC2034  # the variables are for the test files

# Makes an empty cgroup for this test, or skips it. Sets CGROUP_MOUNT, CGROUP (the name below the
# mount, without a leading slash) and CGROUP_DIR.
require_scratch_cgroup() {
	CGROUP_MOUNT=$(awk '$3 == "cgroup" && $4 ~ /(^|,)perf_event(,|$)/ { v1 = $2 }
		$3 == "cgroup2" && !v2 { v2 = $2 } END { print v1 ? v1 : v2 }' /proc/mounts)
	[[ $CGROUP_MOUNT ]] || skip "no cgroup hierarchy is mounted"
	CGROUP_DIR=$(mktemp -d "$CGROUP_MOUNT/xperf-test-XXXXXX" 2>/dev/null) ||
		skip "may not make cgroups in $CGROUP_MOUNT"
	chmod 755 "$CGROUP_DIR"
	CGROUP=${CGROUP_DIR##*/}
}

# For tests that read cpu.stat and the other files of version 2.
require_scratch_cgroup_v2() {
	require_scratch_cgroup
	[[ -e $CGROUP_DIR/cgroup.controllers ]] || skip "perf events follow a version 1 hierarchy"
}

# make_cgroups NAME...: below $CGROUP, with their parents.
make_cgroups() {
	(cd "$CGROUP_DIR" && mkdir -p -- "$@")
}

# "${IN_CGROUP[@]}" DIRECTORY COMMAND... is a program, so it can be a workload.
# shellcheck disable=SC2016  # the inner shell expands them
IN_CGROUP=(sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"')

# in_cgroup NAME COMMAND...: runs the command in that cgroup below $CGROUP.
in_cgroup() {
	"${IN_CGROUP[@]}" "$CGROUP_DIR/$1" "${@:2}"
}

# cgroup_id NAME: of that cgroup below $CGROUP.
cgroup_id() {
	stat -c %i "$CGROUP_DIR/$1"
}

# CGROUP_DIR_V1 may name one more, in the hierarchy of another controller.
remove_scratch_cgroups() {
	[[ -d ${CGROUP_DIR-} ]] || return 0
	[[ ! -d ${CGROUP_DIR_V1-} ]] || wait_until rmdir "$CGROUP_DIR_V1"
	# A cgroup stays busy for a moment after its last process has ended.
	wait_until find "$CGROUP_DIR" -depth -type d -delete
}
