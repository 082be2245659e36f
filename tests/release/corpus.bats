#!/usr/bin/env bats
# Recordings that perf made on other machines read as they do with the release.

load ../cli/common
load release

@test "every recording" {
	require_corpus
	basic_commands | same "$CORPUS"/recordings/*/*.data
}

@test "odd dialects" {
	require_corpus
	local counts=$CORPUS/recordings-odd/sharing-stat.data others
	mapfile -t others < <(printf '%s\n' "$CORPUS"/recordings-odd/*.data | grep -vxF "$counts")
	{ basic_commands && further_commands; } >commands
	grep -v '^xperf script' commands | same "${others[@]}" "$counts"
	# corrected.bats has `script` on counts.
	grep '^xperf script' commands | same "${others[@]}"
}

@test "other views of groups, call chains and pipes" {
	require_corpus
	cd "$CORPUS/recordings"
	local files=("$PWD"/{quipper/{callgraph-3.8,group_desc-4.14,hybrid_topology,piped.target-3.4},hotspot/leader*,perfparser/fork-dwarf-zstd,lnt/*}.data)
	cd "$BATS_TEST_TMPDIR"
	further_commands | same "${files[@]}"
	same "${files[@]}" <<-'END'
		xperf report -i $EACH --json -g none -s cpu,socket
		xperf evlist -i $EACH -g -F
		xperf diff -t , -n -p -s comm,dso $CORPUS/recordings/quipper/systemwide.0-3.8.data $EACH
		! xperf diff --json --fail-above 1 $CORPUS/recordings/quipper/systemwide.0-3.8.data $EACH
	END
}

@test "branches" {
	require_corpus
	same "$CORPUS"/recordings/{quipper/branch-4.14,quipper/raw_callgraph_branch-3.4,autofdo/lbr-6.8}.data <<-'END'
		xperf report -i $EACH --json -b
		xperf report -i $EACH -t , -b -s dso_from,dso_to,mispredict,cycles
	END
}

@test "memory accesses and contended lines" {
	require_corpus
	same "$CORPUS"/recordings/{mem-*/*,quipper/weight_struct}.data <<-'END'
		xperf mem report -i $EACH --json
		xperf mem report -i $EACH --json -t load -s mem,snoop,tlb,locked,blocked,op -F +weight,mean_latency,ins_lat
		xperf mem report -i $EACH -x , -s sym,dso_daddr -F +op,cache,memory,snoop,dtlb
		xperf mem report -i $EACH -x , -D
		xperf c2c report -i $EACH --json
		xperf c2c report -i $EACH --json --show-all -c tid -d lcl
	END
}
