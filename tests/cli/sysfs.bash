# Stand-ins for the sysfs of machines with PMUs. xperf and perf both follow SYSFS_PATH.
#
#   use_sysfs skylake | sapphirerapids | alderlake | zen4 | neoverse | biglittle | ranged
#
# builds one in ./sysfs-NAME and exports SYSFS_PATH and PERF_CPUID. The sysfs_* functions add to it.

use_sysfs() {
	export SYSFS_PATH=$PWD/sysfs-$1
	[[ ! -d $SYSFS_PATH ]] || rm -r "$SYSFS_PATH"
	mkdir -p "$SYSFS_PATH/bus/event_source/devices"
	sysfs_pmu software 1
	sysfs_pmu tracepoint 2
	sysfs_pmu breakpoint 5
	"sysfs_of_$1"
}

# sysfs_write DIRECTORY FILE:TEXT...
sysfs_write() {
	local directory=$SYSFS_PATH/$1 entry
	shift
	[[ -d $directory ]] || mkdir -p "$directory"
	for entry; do
		printf '%s\n' "${entry#*:}" >"$directory/${entry%%:*}"
	done
}

# sysfs_pmu NAME TYPE [FILE:TEXT...]
sysfs_pmu() {
	sysfs_write "devices/$1" "type:$2" "${@:3}"
	ln -s "../../../devices/$1" "$SYSFS_PATH/bus/event_source/devices/$1"
}

# Each takes PMU NAME:TEXT...
sysfs_format() { sysfs_write "devices/$1/format" "${@:2}"; }
sysfs_events() { sysfs_write "devices/$1/events" "${@:2}"; }
sysfs_caps() { sysfs_write "devices/$1/caps" "${@:2}"; }

# sysfs_cpus SOCKETS CORES_PER_SOCKET THREADS_PER_CORE; neighbours share a core.
sysfs_cpus() {
	local per_socket=$(($2 * $3)) threads=$3 cpu socket first_thread first_in_socket
	local last=$(($1 * per_socket - 1))

	sysfs_write devices/system/cpu "online:0-$last" "present:0-$last" "possible:0-$last"
	sysfs_write devices/system/cpu/smt "active:$((threads > 1))"
	sysfs_write devices/system/node "online:0-$(($1 - 1))" "possible:0-$(($1 - 1))"
	for ((cpu = 0; cpu <= last; cpu++)); do
		socket=$((cpu / per_socket))
		first_thread=$((cpu - cpu % threads))
		first_in_socket=$((socket * per_socket))
		sysfs_write "devices/system/cpu/cpu$cpu/topology" "physical_package_id:$socket" die_id:0 \
			"core_id:$((cpu % per_socket / threads))" \
			{core_cpus,thread_siblings}_list:"$first_thread-$((first_thread + threads - 1))" \
			{package,die}_cpus_list:"$first_in_socket-$((first_in_socket + per_socket - 1))"
		sysfs_write "devices/system/node/node$socket" \
			"cpulist:$first_in_socket-$((first_in_socket + per_socket - 1))"
	done
}

# sysfs_intel_core NAME TYPE MODEL [FILE:TEXT...]
sysfs_intel_core() {
	sysfs_pmu "$1" "$2" "${@:4}"
	sysfs_caps "$1" max_precise:3 "pmu_name:$3" branches:32
	sysfs_format "$1" event:config:0-7 umask:config:8-15 edge:config:18 pc:config:19 \
		inv:config:23 cmask:config:24-31 offcore_rsp:config1:0-63 ldlat:config1:0-15
	sysfs_events "$1" cpu-cycles:event=0x3c instructions:event=0xc0 \
		branch-instructions:event=0xc4 branch-misses:event=0xc5 \
		bus-cycles:event=0x3c,umask=0x01 ref-cycles:event=0x00,umask=0x03 \
		cache-references:event=0x2e,umask=0x4f cache-misses:event=0x2e,umask=0x41
}

sysfs_golden_cove() {
	sysfs_intel_core "$@"
	sysfs_format "$1" frontend:config1:0-23
	sysfs_events "$1" mem-loads:event=0xcd,umask=0x1,ldlat=3 mem-loads-aux:event=0x03,umask=0x82 \
		mem-stores:event=0xcd,umask=0x2 slots:event=0x00,umask=0x4 \
		topdown-{retiring:event=0x00\,umask=0x80,bad-spec:event=0x00\,umask=0x81} \
		topdown-{fe-bound:event=0x00\,umask=0x82,be-bound:event=0x00\,umask=0x83} \
		topdown-{heavy-ops:event=0x00\,umask=0x84,br-mispredict:event=0x00\,umask=0x85} \
		topdown-{fetch-lat:event=0x00\,umask=0x86,mem-bound:event=0x00\,umask=0x87}
}

# sysfs_x86_extras CPUMASK
sysfs_x86_extras() {
	sysfs_pmu msr 20
	sysfs_format msr event:config:0-63
	sysfs_events msr tsc:event=0x00 aperf:event=0x01 mperf:event=0x02
	sysfs_pmu power 21 "cpumask:$1"
	sysfs_format power event:config:0-7
	sysfs_events power energy-pkg:event=0x02 energy-pkg.unit:Joules \
		energy-pkg.scale:2.3283064365386962890625e-10
}

# sysfs_intel_box NAME TYPE UMASK_BITS
sysfs_intel_box() {
	sysfs_pmu "$1" "$2" cpumask:0,4
	sysfs_format "$1" event:config:0-7 "umask:config:$3" edge:config:18 inv:config:23 \
		thresh:config:24-31
}

sysfs_of_skylake() {
	export PERF_CPUID=GenuineIntel-6-5E-3
	sysfs_cpus 1 2 2
	sysfs_intel_core cpu 4 skylake
	sysfs_format cpu any:config:21 in_tx:config:32 in_tx_cp:config:33 frontend:config1:0-23
	sysfs_events cpu mem-loads:event=0xcd,umask=0x1,ldlat=3 mem-stores:event=0xd0,umask=0x82 \
		topdown-total-slots:event=0x3c,umask=0x0,any=1 topdown-total-slots.scale:2 \
		topdown-slots-issued:event=0xe,umask=0x1 topdown-slots-retired:event=0xc2,umask=0x2 \
		topdown-fetch-bubbles:event=0x9c,umask=0x1 \
		topdown-recovery-bubbles:event=0xd,umask=0x1,any=1 topdown-recovery-bubbles.scale:2
	sysfs_x86_extras 0
}

sysfs_of_sapphirerapids() {
	local box
	export PERF_CPUID=GenuineIntel-6-8F-8
	sysfs_cpus 2 2 2
	sysfs_golden_cove cpu 4 sapphire_rapids
	sysfs_x86_extras 0,4
	for box in 0 1; do
		sysfs_intel_box "uncore_imc_$box" $((30 + box)) 8-15
		sysfs_events "uncore_imc_$box" clockticks:event=0x01,umask=0x00 \
			cas_count_read:event=0x05,umask=0xcf cas_count_write:event=0x05,umask=0xf0 \
			cas_count_{read,write}.{unit:MiB,scale:6.103515625e-5}
		sysfs_intel_box "uncore_cha_$box" $((40 + box)) 8-15,32-63
	done
	sysfs_intel_box uncore_imc_free_running_0 39 8-15
	sysfs_events uncore_imc_free_running_0 dclk:event=0xff,umask=0x10
}

sysfs_of_alderlake() {
	export PERF_CPUID=GenuineIntel-6-97-2
	sysfs_cpus 1 4 2
	sysfs_golden_cove cpu_core 4 alderlake_hybrid cpus:0-3
	sysfs_intel_core cpu_atom 8 alderlake_hybrid cpus:4-7
	sysfs_events cpu_atom mem-loads:event=0xd0,umask=0x5,ldlat=3 mem-stores:event=0xd0,umask=0x6 \
		topdown-{retiring:event=0xc2\,umask=0x0,bad-spec:event=0x73\,umask=0x0} \
		topdown-{fe-bound:event=0x71\,umask=0x0,be-bound:event=0x74\,umask=0x0}
	sysfs_x86_extras 0
}

sysfs_of_zen4() {
	export PERF_CPUID=AuthenticAMD-25-11-1
	sysfs_cpus 1 2 2
	sysfs_pmu cpu 4
	sysfs_caps cpu max_precise:0
	sysfs_format cpu event:config:0-7,32-35 umask:config:8-15 edge:config:18 inv:config:23 \
		cmask:config:24-31
	sysfs_events cpu cpu-cycles:event=0x76 instructions:event=0xc0 branch-instructions:event=0xc2 \
		branch-misses:event=0xc3 cache-references:event=0x60,umask=0xff \
		cache-misses:event=0x64,umask=0x09 stalled-cycles-frontend:event=0xa9
	sysfs_pmu ibs_fetch 10
	sysfs_format ibs_fetch rand_en:config:57 l3missonly:config:59
	sysfs_pmu ibs_op 11
	sysfs_format ibs_op cnt_ctl:config:19 l3missonly:config:16
	sysfs_caps ibs_op zen4_ibs_extensions:1
	sysfs_pmu amd_df 12 cpumask:0
	sysfs_format amd_df event:config:0-7,32-37 umask:config:8-15,24-27
	sysfs_pmu amd_l3 13 cpumask:0
	sysfs_format amd_l3 event:config:0-7 umask:config:8-15 coreid:config:42-44 \
		enallslices:config:46 enallcores:config:47 sliceid:config:48-50 threadmask:config:56-57
	sysfs_x86_extras 0
}

# sysfs_arm_core NAME TYPE CPUS SLOTS
sysfs_arm_core() {
	sysfs_pmu "$1" "$2" "cpus:$3"
	sysfs_caps "$1" "slots:$4" bus_slots:0x00000000 bus_width:0x00000000
	sysfs_format "$1" event:config:0-15 long:config1:0 rdpmc:config1:1
	sysfs_events "$1" l1d_cache_refill:event=0x0003 l1d_cache:event=0x0004 \
		inst_retired:event=0x0008 br_mis_pred:event=0x0010 cpu_cycles:event=0x0011 \
		br_retired:event=0x0021 br_mis_pred_retired:event=0x0022 stall_frontend:event=0x0023 \
		stall_backend:event=0x0024 op_retired:event=0x003a op_spec:event=0x003b \
		stall_slot_backend:event=0x003d stall_slot_frontend:event=0x003e stall_slot:event=0x003f
}

sysfs_of_neoverse() {
	export PERF_CPUID=0x00000000410fd490
	sysfs_cpus 1 4 1
	sysfs_arm_core armv8_pmuv3_0 8 0-3 0x00000005
	sysfs_pmu arm_spe_0 9 cpumask:0-3
	sysfs_format arm_spe_0 ts_enable:config:0 pa_enable:config:1 load_filter:config:33 \
		store_filter:config:34 event_filter:config1:0-63 min_latency:config2:0-11 \
		inv_event_filter:config3:0-63
}

sysfs_of_biglittle() {
	export PERF_CPUID=0x00000000410fd030
	sysfs_cpus 1 4 1
	sysfs_arm_core armv8_cortex_a53 8 0-1 0x00000000
	sysfs_arm_core armv8_cortex_a72 9 2-3 0x00000000
}

# Events that are directories, with attributes that have a range.
sysfs_of_ranged() {
	local events=devices/memctl/events
	unset PERF_CPUID
	sysfs_cpus 1 2 1
	sysfs_pmu memctl 50
	sysfs_write $events/memory_write id:3
	sysfs_write $events/memory_write/attr/low_addr min:0 max:0xffff shift:8
	sysfs_write $events/memory_write/attr/high_addr min:0 max:0xffff shift:56
	sysfs_write $events/memory_read id:4
	sysfs_write $events/memory_read/attr/channel min:1 max:6 shift:130
	ln -s ../../memory_write/attr/low_addr "$SYSFS_PATH/$events/memory_read/attr/low_addr"
	sysfs_write devices/system/node/event_source id:51
	sysfs_write devices/system/node/events/local_misses id:0x10
}
