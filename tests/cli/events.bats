# The syntax of -e, on the sysfs of other machines.

load common
load sysfs

# dry_run FIELDS EVENTS [OPTION...]: a line for each event, with these fields of its encoding.
dry_run() {
	xperf stat --dry-run -e "${@:2}" -- true >dry-run.json || return
	jq -r "[$1] | map(tostring) | join(\" \")" dry-run.json
}

rows() {
	printf '%s\n' "$@"
}

# refused EVENTS TEXT...
refused() {
	local text
	run -125 xperf stat -e "$1" -- touch started
	[[ ! -e started ]] || fail "the workload ran"
	for text in "${@:2}"; do
		assert_contains "$output" "$text"
	done
}

# The caret under the last refused event points at this text.
assert_caret_at() {
	local rest
	rest=$(awk '/^ *\^$/ { print substr(previous, index($0, "^")) } { previous = $0 }' <<<"$output")
	[[ $rest == "$1"* ]] || fail "expected the caret at '$1' in: $output"
}

# The distinct encodings that perf hands to the kernel, which need not have the PMU.
perf_encodings() {
	{ perf stat -vv -e "$1" true 2>&1 || true; } | awk '
		/^Control descriptor/ { counting = 1 }
		/^perf_event_attr:/ { type = 0; config = config1 = config2 = "0x0"; inherit = 0; inside = 1; next }
		/^  type / { type = $2 }
		/^  config / { config = $2 }
		/config1 }/ { config1 = $NF }
		/config2 }/ { config2 = $NF }
		/^  inherit / { inherit = 1 }
		/^  sample_type / { inherit = 1 }
		/^---/ && inside { if (inherit) print type, config, config1, config2; inside = 0 }' | sort -u
}

agrees_with_perf() {
	local event ours
	require_perf
	# Later versions prefer their own tables to sysfs and to the generic events.
	[[ $(perf --version) =~ version\ (5\.1[5-9]|6\.[0-3])\. ]] || skip "needs perf 5.15 to 6.3"
	use_sysfs "$1"
	for event in "${@:2}"; do
		ours=$(dry_run .type,.config,.config1,.config2 "$event" | sort -u)
		[[ -n $ours ]] || fail "no encoding for $event"
		assert_equal "$event: $ours" "$event: $(perf_encodings "$event")"
	done
}

@test "encodings on Skylake are perf's" {
	agrees_with_perf skylake cycles,ref-cycles,branch-misses,r1a8 \
		L1-dcache-load-misses,LLC-stores,dTLB-prefetch-misses,iTLB-loads,l1d-misses,node-loads \
		cpu/event=0xa8,umask=1,cmask=2,inv,in_tx/ cpu/mem-loads,ldlat=30/ mem-stores \
		cpu/event=0xb7,umask=1,offcore_rsp=0x3fffc00001/ cpu/config=5,config1=6,config2=7/ \
		msr/aperf/ mem:0x1000/8:w
}

@test "encodings on Sapphire Rapids are perf's" {
	# perf stops at the first PMU that refuses it.
	require_whole_cpus
	agrees_with_perf sapphirerapids uncore_imc/cas_count_read/ imc_1/event=1,edge/ \
		uncore_cha/event=0x35,umask=0xc817fe01/ cas_count_write power/energy-pkg/ slots
}

@test "encodings on Alder Lake are perf's" {
	# perf stops at the first PMU that refuses it.
	require_whole_cpus
	agrees_with_perf alderlake cycles instructions:u r1a8 cpu_atom/cycles/ cpu_atom/instructions/ \
		cpu_core/event=0x48,umask=2/ cpu_core/mem-loads-aux/ cpu_atom/r1a8/ mem-stores
}

@test "encodings on Zen 4 are perf's" {
	agrees_with_perf zen4 cycles cpu/event=0x1a0,umask=0x1e/ ibs_op// ibs_op/cnt_ctl,l3missonly/ \
		amd_df/event=0x3fff,umask=0x7fe/ amd_l3/event=4,umask=0xff,enallcores,threadmask=3/
}

@test "encodings on Arm are perf's" {
	agrees_with_perf neoverse cycles r11 armv8_pmuv3_0/event=0x4004,long/ inst_retired \
		armv8_pmuv3_0/stall_backend/ armv8_pmuv3/stall_slot/
}

@test "a value is dealt out over split ranges, up to config3" {
	use_sysfs zen4
	assert_equal "$(dry_run .config cpu/event=0x1a0,umask=0x1e/)" 0x100001ea0
	use_sysfs neoverse
	assert_equal "$(dry_run .config2,.config3 arm_spe/min_latency=30,inv_event_filter=6/)" "0x1e 0x6"
}

@test "a hybrid CPU gets an event and a group for each core type" {
	use_sysfs alderlake
	assert_equal "$(dry_run .event,.config,.group,.cpus '{cycles:u,faults,instructions}')" "$(rows \
		'cpu_core/cycles/u 0x400000000 0 0-3' 'faults [cpu_core] 0x2 0 0-3' \
		'cpu_core/instructions/ 0x400000001 0 0-3' 'cpu_atom/cycles/u 0x800000000 3 4-7' \
		'faults [cpu_atom] 0x2 3 4-7' 'cpu_atom/instructions/ 0x800000001 3 4-7')"
	assert_equal "$(dry_run .pmu mem-stores)" "$(rows cpu_core cpu_atom)"
	use_sysfs biglittle
	assert_equal "$(dry_run .pmu,.type,.cpus inst_retired -a -C 1-2)" \
		"$(rows 'armv8_cortex_a53 8 1' 'armv8_cortex_a72 9 2')"
}

@test "a wildcard takes the boxes of one kind, with their CPUs, unit and scale" {
	use_sysfs sapphirerapids
	assert_equal "$(dry_run .event,.cpus,.unit,.scale*16384 imc/cas_count_read/)" \
		"$(rows 'uncore_imc_'{0,1}'/cas_count_read/ 0,4 MiB 1')"
	assert_equal "$(dry_run .pmu 'uncore_imc*/dclk/')" uncore_imc_free_running_0
	assert_equal "$(dry_run .pmu,.group '{imc/clockticks/,imc/cas_count_read/}')" \
		"$(rows uncore_imc_0\ 0{,} uncore_imc_1\ 2{,})"
}

@test "a group that spans PMUs is split, with a notice" {
	use_sysfs sapphirerapids
	run -0 dry_run .group '{cycles,power/energy-pkg/,instructions}'
	assert_contains "$output" "their group was split"
	assert_contains "$output" "$(rows 0 0 2)"
}

@test "top-down events are led by slots" {
	use_sysfs sapphirerapids
	assert_equal "$(dry_run .event,.group topdown-retiring,cycles,topdown-be-bound)" \
		"$(rows 'slots 0' 'topdown-retiring 0' 'topdown-be-bound 0' 'cycles 3')"
	assert_equal "$(dry_run .event,.group '{cycles,topdown-retiring,slots}')" \
		"$(rows 'slots 0' 'topdown-retiring 0' 'cycles 0')"
	use_sysfs skylake
	assert_equal "$(dry_run .config cpu/event=0,umask=0x80/)" 0x8000
}

@test "a parameter must be given" {
	use_sysfs skylake
	sysfs_events cpu 'by-mask:event=0x10,umask=?'
	assert_equal "$(dry_run .config cpu/by-mask,umask=3/,BY-MASK/umask=4/)" "$(rows 0x310 0x410)"
	refused cpu/by-mask/ "needs a value for umask" "0 to 255"
}

@test "ranged attributes are shifted into config and the words after it" {
	use_sysfs ranged
	assert_equal "$(dry_run .type,.config,.config1 memctl/memory_write,low_addr=0x10,high_addr=0x1220/)" \
		"50 0x2000000000001003 0x12"
	assert_equal "$(dry_run .config,.config2 memctl/low_addr=1,memory_read,channel=6/)" "0x104 0x18"
	assert_equal "$(dry_run .type,.config node/local_misses/,local_misses)" "$(rows '51 0x10'{,})"
}

@test "a value out of range is refused with the range, and an unknown term with the known ones" {
	use_sysfs ranged
	refused memctl/memory_read,channel=7/ "1 to 6"
	assert_caret_at 7/
	refused memctl/memory_read,channel=0/ "1 to 6"
	refused memctl/memory_read/ "needs a value for channel"
	refused memctl/memory_write,channel=1/ "high_addr, low_addr"
	assert_caret_at channel
	use_sysfs skylake
	refused cycles,cpu/event=1,umask=0x100/ "0 to 255"
	assert_caret_at 0x100
	refused cpu/umsak=1/ "did you mean 'umask'" cmask
	assert_caret_at umsak
	refused cpu/umask/ "needs a value"
}

@test "damaged sysfs files are named" {
	use_sysfs ranged
	sysfs_write devices/memctl/events/memory_write/attr/low_addr max:many
	refused memctl/memory_write/ "low_addr/max does not hold a number"
	use_sysfs skylake
	sysfs_events cpu odd:event=1,missing=2 mem-stores.scale:x blank:
	refused blank "events/blank is empty"
	refused odd "the definition of odd" "unknown term 'missing'"
	refused mem-stores "mem-stores.scale does not hold a number"
}

@test "a mistyped name gets a suggestion" {
	use_sysfs skylake
	refused faults,cyclse "did you mean 'cycles'"
	assert_caret_at cyclse
	refused L1-dcache-laod-misses "did you mean 'L1-dcache-load-misses'"
	refused cpu/mem-lods/ "did you mean 'mem-loads'"
	refused powr/energy-pkg/ "did you mean 'power'"
	refused NO_SUCH.EVENT "xperf tables install"
}

@test "broken syntax gets a caret" {
	refused cycles:uz "unknown modifier 'z'"
	assert_caret_at z
	refused '{cycles,faults' "closing '}'"
	refused '{cycles,{faults}}' "expected an event"
	refused cycles,,faults "expected an event"
	assert_caret_at ,faults
	refused cycles/period=1 "closing '/'"
	refused cycles:pppp "ppp"
	refused mem:0x10:wx "r, w, rw or x"
	assert_caret_at x
}

@test "-G pairs names with events, and one name covers them all" {
	grep -Eq ' cgroup2 | cgroup .*perf_event' /proc/mounts || skip "no cgroup hierarchy is mounted"
	use_sysfs alderlake
	assert_equal "$(dry_run .cgroup cycles,faults,cs -a -G /,,/)" "$(rows / / null /)"
	assert_equal "$(dry_run .cgroup faults,cs -a -G / -e cs,cs -G ,/)" "$(rows / / null /)"
	assert_equal "$(dry_run .cgroup faults,cs -a -G '' -G /)" "$(rows null /)"
	run -125 xperf stat -a -e faults -G /,/ true
	assert_contains "$output" "put -G after -e"
}

@test "--dry-run starts nothing, and a software event reads no PMU" {
	require_command strace
	ASAN_OPTIONS=detect_leaks=0 strace -f -o calls "$XPERF" stat --dry-run -e task-clock touch started
	[[ ! -e started ]]
	assert_contains "$(<calls)" execve
	assert_lacks "$(<calls)" event_source
	assert_lacks "$(<calls)" perf_event_open
}

@test "--cputype keeps the groups and metrics of one core type" {
	use_sysfs alderlake
	run -0 dry_run .pmu '{cycles,faults},cs,instructions' --cputype atom
	assert_equal "$output" "$(rows cpu_atom software software cpu_atom)"
	assert_equal "$(dry_run .pmu cs --cputype cpu_core -M ipc | sort -u)" "$(rows cpu_core software)"
	run -125 xperf stat --cputype atom -e cpu_core/cycles/ true
	assert_contains "$output" 'none of these events'
	run -125 xperf stat --cputype big true
	assert_contains "$output" 'it has cpu_core, cpu_atom'
}
