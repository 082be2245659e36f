# Helpers for every test in the x86 guest. MODEL and KERNEL name the machine.

PATH=$BUILD/x86/workloads:$PATH

# as_user COMMAND...
as_user() {
	setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

# The kernel takes seconds to list its symbols, for each recording by root. This lays a copy over
# the list until the test ends. Others would see the addresses in it, so it is for root's tests.
cache_kallsyms() {
	[[ -e /tmp/kallsyms ]] || cat /proc/kallsyms >/tmp/kallsyms
	mount --bind /tmp/kallsyms /proc/kallsyms
	trap 'umount -l /proc/kallsyms' EXIT
}

# Mounts resctrl at RESCTRL. Unmounting it removes every group.
mount_resctrl() {
	RESCTRL=/sys/fs/resctrl
	! grep -q ^resctrl /proc/mounts || umount $RESCTRL
	hardware unavailable 0
	sleep 3 # until the kernel has freed their monitoring ids
	mount -t resctrl resctrl $RESCTRL
}

# use_vendor_tables [linux/arch|intel-perfmon]
use_vendor_tables() {
	export XPERF_EVENTS_PATH=$CORPUS/vendor-json/${1:-linux/arch}
	[[ -d $XPERF_EVENTS_PATH ]] || skip "no corpus: set XPERF_CORPUS"
}

# jq takes most of a second to start here, so results are read from CSV.

# measure ARGUMENT...: stat, into the file `counts`.
measure() {
	xperf stat -x ';' -o counts "$@"
	cat counts
}

# counted EVENT [COLUMN]: its value in `counts`, a line for each.
counted() {
	awk -F ';' -v event="$1" -v column="${2:-1}" '$3 == event { print $column }' counts
}

# metric NAME: its value in `counts`, a line for each core type.
metric() {
	awk -F ';' -v name="$1" '$3 == "" && $7 ~ "(^| )" name "( |$)" { print $6 }' counts
}

# served: for each function of `accesses` in perf.data, the cache that served nine tenths of it.
served() {
	xperf mem report -f -F cache,dso,sym -x ';' -d accesses | awk -F ';' '
		/^# Cache/ { split(substr($0, 3), titles) }
		$NF ~ / (load_|store)/ { for (i = 1; i <= NF - 2; i++)
			if ($i + 0 >= 90) print substr($NF, 5) "=" substr(titles[i], 7) }' | sort -u | xargs
}

# What that should be. Intel samples only loads that take over 30 cycles. Zen 2 cannot tell its own
# L3 from a neighbour's.
served_on_this_model() {
	local fast=''
	[[ $MODEL != zen* ]] || fast='load_l1=L1 '
	echo "load_contended=L3 ${fast}load_l2=L2 load_l3=L3 load_ram=Other store=L1"
}

# limit_sample_rate HZ: the kernel takes a new limit only while it may lower it by itself.
limit_sample_rate() {
	echo 25 >/proc/sys/kernel/perf_cpu_time_max_percent
	echo "$1" >/proc/sys/kernel/perf_event_max_sample_rate
	echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
}
