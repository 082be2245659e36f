#!/usr/bin/env bats
# Vendor events by name, from tables and from libpfm4.
# shellcheck disable=SC2154,SC2030,SC2031  # bats sets $stderr, and each test is a process

load common
load sysfs

setup() {
	common_setup
	export XDG_DATA_DIRS=$PWD/system
	unset LIBPFM_FORCE_PMU
	TABLES=$CORPUS/vendor-json
}

# SYSFS, CPU id, directory, and libpfm4's name for each model of the corpus.
models() {
	cat <<-EOF
		skylake GenuineIntel-6-55-4 x86/skylakex skx
		sapphirerapids GenuineIntel-6-8F-8 x86/sapphirerapids spr
		sapphirerapids GenuineIntel-6-BE-0 x86/alderlaken adl_grt
		alderlake GenuineIntel-6-97-2 x86/alderlake adl_glc
		zen4 AuthenticAMD-25-11-1 x86/amdzen4 amd64_fam19h_zen4
		zen4 AuthenticAMD-26-2-1 x86/amdzen5 amd64_fam1ah_zen5
		neoverse 0x00000000410fd0c0 arm64/arm/neoverse-n1 arm_n1
		neoverse 0x00000000410fd400 arm64/arm/neoverse-v1 arm_v1
		neoverse 0x00000000410fd490 arm64/arm/neoverse-n2-v2 arm_n2
		neoverse 0x00000000410fd830 arm64/arm/neoverse-v3 arm_v3
	EOF
}

# write_table DIRECTORY NAME CODE: one event for Sapphire Rapids, in the kernel's layout.
write_table() {
	mkdir -p "$1/x86/model"
	echo 'GenuineIntel-6-8F,v1,model,core' >"$1/x86/mapfile.csv"
	printf '[{"EventName": "%s", "EventCode": "%s", "BriefDescription": "Mine"}]\n' "$2" "$3" \
		>"$1/x86/model/$2.json"
}

encodings() {
	xperf stat --dry-run -e "$1" | jq -js 'map("\(.pmu)=\(.config) ") | sort[]'
}

require_intel_libpfm() {
	[[ $(uname -m) == x86_64 ]] || skip "libpfm4 knows Intel's events only on x86"
	[[ $(/sbin/ldconfig -p) == *libpfm.so.4* ]] || skip "libpfm4 is not installed"
}

@test "each name comes from the first table of the search path that has it" {
	use_sysfs sapphirerapids
	write_table chosen A.X 1
	write_table .local/share/xperf/events/linux A.X 2
	write_table .local/share/xperf/events/linux B.X 3
	write_table system/xperf/events/linux B.X 4
	write_table system/xperf/events/linux C.X 5
	export XPERF_EVENTS_PATH=chosen
	assert_equal "$(encodings a.x,cpu/B.X/,C.x)" 'cpu=0x1 cpu=0x3 cpu=0x5 '
	assert_equal "$(xperf list --json '?.x' | jq -r '.. | .name? // empty' | xargs)" 'a.x b.x c.x'
}

@test "a search path without tables and a broken file are said, and the rest works" {
	use_sysfs sapphirerapids
	write_table tables A.X 1
	echo '[{"EventName": "B.X"' >tables/x86/model/cut.json
	XPERF_EVENTS_PATH=nowhere:tables run -0 xperf stat --dry-run -e a.x
	assert_contains "$output" 'nowhere, in XPERF_EVENTS_PATH'
	assert_contains "$output" 'cut.json:2: bad JSON'
	echo 'v1,GenuineIntel-6-8F,model,core' >tables/x86/mapfile.csv
	XPERF_EVENTS_PATH=tables run -125 xperf stat --dry-run -e a.x
	assert_contains "$output" 'mapfile.csv has no row of the form'
}

@test "without a table libpfm4 encodes and lists names, but never for another CPU" {
	require_intel_libpfm
	use_sysfs skylake
	run -125 xperf stat --dry-run -e L1D_PEND_MISS.FB_FULL_NOT
	assert_contains "$output" 'xperf tables install'
	PERF_CPUID=Other-1-1-1 run -125 xperf stat --dry-run -e RETIRED_INSTRUCTIONS
	PERF_CPUID=Other-1-1-1 run -125 xperf stat --dry-run -e INSTRUCTION_RETIRED
	export LIBPFM_FORCE_PMU=skl
	assert_equal "$(encodings l1d_pend_miss.fb_full 2>notices)" 'cpu=0x248 '
	assert_contains "$(xperf list l1d_pend)" l1d_pend_miss.fb_full
	run -125 xperf stat --dry-run -e l1d_pend_miss.fb_full.u
	provoke 'is encoded by libpfm4' 'xperf tables install' xperf stat --dry-run -e l1d_pend_miss.fb_full
	mkdir perfmon
	echo 'GenuineIntel-6-55,V1,/core.json,core,,,' >perfmon/mapfile.csv
	echo '{"Events": [{"EventName": "L1D_PEND_MISS.FB_FULL", "EventCode": "0x48"}]}' >perfmon/core.json
	xperf tables install perfmon
	PERF_CPUID=GenuineIntel-6-55-4 remedied xperf stat --dry-run -e l1d_pend_miss.fb_full
}

@test "hybrid and uncore names reach each of their PMUs" {
	require_corpus
	export XPERF_EVENTS_PATH=$TABLES/linux/arch
	use_sysfs alderlake
	assert_equal "$(encodings CPU_CLK_UNHALTED.THREAD)" 'cpu_atom=0x3c cpu_core=0x3c '
	assert_equal "$(encodings L1D_PEND_MISS.FB_FULL)" 'cpu_core=0x248 '
	use_sysfs sapphirerapids
	for XPERF_EVENTS_PATH in "$TABLES/linux/arch" "$TABLES/intel-perfmon"; do
		assert_equal "$(encodings UNC_CHA_TOR_INSERTS.IA_MISS_DRD)" \
			'uncore_cha_0=0xc817fe00000135 uncore_cha_1=0xc817fe00000135 '
	done
}

@test "every core event of every model in the corpus encodes" {
	require_corpus
	export XPERF_EVENTS_PATH=$TABLES/linux/arch
	while read -r sysfs cpuid directory _; do
		[[ ${SYSFS_PATH-} == *"$sysfs" ]] || use_sysfs "$sysfs"
		PERF_CPUID=$cpuid "$TOOLS/vendor_encodings" >encoded 2>faults
		assert_empty "$(<faults)"
		diff <(cut -d' ' -f1 encoded | sort -u) <(jq -r 'arrays[] |
			select((.Unit // "cpu_" | startswith("cpu_")) and (.MetricExpr or .MetricName | not)) |
			.EventName // .ArchStdEvent // empty | ascii_downcase' "$XPERF_EVENTS_PATH/$directory"/*.json |
			grep -vixFf <(jq -r '.[].MetricName' "$XPERF_EVENTS_PATH/arm64/sbsa.json") | sort -u)
	done < <(models)
}

@test "both layouts give the same core encodings" {
	require_corpus
	use_sysfs sapphirerapids
	for layout in linux/arch intel-perfmon; do
		XPERF_EVENTS_PATH=$TABLES/$layout "$TOOLS/vendor_encodings" | sort >"${layout%/*}"
	done
	assert_between "$(wc -l <linux)" 400 500
	assert_empty "$(comm -23 linux intel-perfmon)"
}

# explain NAME CONFIG CONFIG1 LIBPFM_CONFIG LIBPFM_CONFIG1: why the two differ, or nothing.
explain() {
	local name=$1 event=$(($2 & 0xff)) umask=$(($2 >> 8 & 0xff)) cmask=$(($2 >> 24))

	if [[ $name == cpu_clk_unhalted.thread && $4 == 0x200 || $name == inst_retired.any && $4 == 0x1c0 ]]; then
		echo 'libpfm4 names the fixed counter, and the table the event that it counts'
	elif ((event == 0xa4 && $4 == umask << 8)); then
		echo 'libpfm4 gives the event code of the slots counter, 0, to programmable topdown events'
	elif (($3 && !$5 && $4 == (event | $3 << 8))); then
		echo 'libpfm4 has the value for the front-end register as the unit mask'
	elif ((event == 0xb7 && $4 == $2 && $5 == umask)); then
		echo 'libpfm4 takes event 0xb7 for an offcore response, as it was on older cores'
	elif [[ $name == arith.* ]] && ((cmask == 1 && $4 == ($2 & 0xffff))); then
		echo 'libpfm4 lacks the counter mask'
	elif [[ $name == uops_retired.@(stall|total)_cycles ]] && ((($4 & 0xffff) == 0x1c2)); then
		echo 'libpfm4 derives it from retired uops, and the table from retirement slots'
	elif [[ $name == mem_trans_retired.store_sample ]] && (($4 == ($2 | 0x100))); then
		echo 'libpfm4 adds the unit mask of the load-latency event'
	fi
}

@test "each difference from libpfm4 has an explanation" {
	require_corpus
	require_intel_libpfm
	[[ $(dpkg-query -Wf '${Version}\n' libpfm4 2>/dev/null) == 4.13.0-* ]] ||
		skip "the explanations are for libpfm4 4.13.0"
	export XPERF_EVENTS_PATH=$TABLES/linux/arch
	while read -r sysfs cpuid _ pmu; do
		[[ ${SYSFS_PATH-} == *"$sysfs" ]] || use_sysfs "$sysfs"
		PERF_CPUID=$cpuid LIBPFM_FORCE_PMU=$pmu "$TOOLS/vendor_encodings"
	done < <(models) | sed -n 's/,config1=/ /; s/config=//p' >compared
	assert_between "$(wc -l <compared)" 500 5000
	while read -r name _ config config1 theirs theirs1; do
		[[ $(explain "$name" "$config" "$config1" "$theirs" "${theirs1:-0}") ]] ||
			fail "$name is $config $config1, and in libpfm4 $theirs $theirs1"
	done < <(awk '$3 "" != $5 "" || $4 "" != (NF > 5 ? $6 : "0x0") ""' compared)
}
