#!/usr/bin/env bats
# xperf report on call chains and branch stacks.

load common
load report

# main calls parse (which recurses) and emit; both call copy.
calls() {
	recording <<-EOF
		event name=e fields=+callchain
		comm name=app
		$(functions main parse emit copy)
		$(stack 4 3 1 1 0)
		$(stack 3 3 2 0)
		$(stack 2 1 1 0)
		$(stack 1 0)
	EOF
}

# graph_of SYMBOL [OPTION...]
graph_of() {
	xperf report -q -F sym -S "$1" "${@:2}" | sed '1d; /^$/d; s/^ \{12\}//'
}

@test "children count a sample once for each function in its stack, recursion too" {
	calls
	assert_equal "$(rows sym,overhead_children,overhead)" \
		"main:100.00%:10.00% copy:70.00%:70.00% parse:60.00%:20.00% emit:30.00%:0.00%"
	assert_matches "$(table)" '^# Children +Self  Command'
	assert_matches "$(table --no-children)" '^# Overhead  Command'
	assert_equal "$(rows sym,sample --no-children)" "copy:7 parse:2 main:1"
	assert_equal "$(rows sym,overhead_children -S emit)" "emit:30.00%"
}

@test "with children, a graph shows what the row calls" {
	calls
	assert_equal "$(graph_of main --children)" "$(
		cat <<-'EOF'
			|
			---main
			   |
			   |--60.00%--parse
			   |          parse
			   |          |
			   |           --40.00%--copy
			   |
			    --30.00%--emit
			              copy
		EOF
	)"
	assert_equal "$(graph_of parse --children -g folded,count)" $'4 parse;parse;copy\n2 main;parse;parse'
	assert_equal "$(graph_of emit --children -g folded,callee,count)" "3 emit;main"
}

@test "without children, a graph shows what calls the row" {
	calls
	assert_equal "$(graph_of copy -g fractal)" "$(
		cat <<-'EOF'
			|
			---copy
			   |
			   |--57.14%--parse
			   |          parse
			   |          main
			   |
			    --42.86%--emit
			              main
		EOF
	)"
	assert_equal "$(graph_of copy -g flat,35,caller | xargs)" "40.00% main parse parse copy"
	assert_equal "$(graph_of copy -g folded,0,1,period)" "4 copy;parse;parse;main"
	assert_equal "$(graph_of copy -g folded,35,address)" "40.00% copy+0x10;parse+0xf;parse+0xf;main+0xf"
	assert_lacks "$(graph_of copy -g graph,35)" emit
	assert_empty "$(graph_of copy -g none)"
}

@test "JSON has the graph when it is asked for" {
	calls
	assert_equal "$(xperf report --json | jq '.events[0].rows[0] | has("callgraph")')" false
	assert_equal "$(xperf report --json -g | jq -c '.events[0].rows[0].callgraph[0].callgraph | map([.sym, .samples])')" \
		'[["parse",6],["emit",3]]'
}

@test "--folded has a line per stack" {
	calls
	assert_equal "$(xperf report --folded)" "$(
		cat <<-'EOF'
			app;main 1
			app;main;emit;copy 3
			app;main;parse;parse 2
			app;main;parse;parse;copy 4
		EOF
	)"
	assert_equal "$(xperf report --folded --max-stack 2 -S copy | xargs)" \
		"app;[cut];emit;copy 3 app;[cut];parse;copy 4"
}

@test "--folded is sorted as text, and stacks that read alike are one line" {
	awk 'BEGIN { srand(1); for (i = 0; i < 400; i++) {
		for (n = int(rand() * 4); n >= 0; n--) printf "%d ", rand() * 6
		print "" } }' >stacks
	# The second and the third are shown alike, and characters on both sides of ";" follow an "a".
	local names=(a 'a;b' a:b a.b ab b) addresses=() comms=(app app.1 apps) i=0 frames frame chain text
	for frame in "${!names[@]}"; do addresses+=("$(at "$frame")"); done
	{
		echo 'event name=e fields=+callchain'
		functions "${names[@]}"
		while read -ra frames; do
			chain=kernel text=
			for frame in "${frames[@]}"; do chain+=,${addresses[frame]} text=";${names[frame]/;/:}$text"; done
			echo "comm name=${comms[++i % 3]}"
			echo "sample kernel=1 ip=${addresses[frames[0]]} callchain=$chain"
			echo "${comms[i % 3]}$text" >&4
		done <stacks
	} >script 4>texts
	recording <script
	assert_equal "$(xperf report --folded)" "$(LC_ALL=C sort texts | uniq -c | awk '{ print $2, $1 }')"
}

@test "--folded does not hold its text in memory" {
	require_command /usr/bin/time
	local name
	printf -v name '%04000d' 0
	{
		echo 'event name=e fields=+callchain'
		functions "a$name" "b$name"
		python3 -c 'import itertools, sys
for chain in itertools.product(sys.argv[1:], repeat=12):
    print(f"sample kernel=1 ip={chain[0]} callchain=kernel,", ",".join(chain), sep="")' "$(at 0)" "$(at 1)"
	} | recording
	/usr/bin/time -f %M -o table.kib "$XPERF" report --stdio -g none >/dev/null
	assert_between "$(/usr/bin/time -f %M -o folded.kib "$XPERF" report --folded | wc -c)" 196000000 197000000
	assert_between $(($(<folded.kib) - $(<table.kib))) -50000 50000
}

@test "--folded says when samples weigh differently, and gives periods with -g period" {
	"$TOOLS/mkrecording" perf.data <<-EOF
		event name=faults fields=+callchain
		comm name=a
		sample ip=1 period=90 callchain=user,1
		comm name=b
		sample ip=1 period=10 callchain=user,1
	EOF
	assert_equal "$(xperf report --folded 2>notices | cut -d ' ' -f 2 | xargs)" '1 1'
	assert_contains "$(<notices)" '-g period'
	assert_equal "$(xperf report --folded -g period 2>notices | cut -d ' ' -f 2 | xargs)" '90 10'
	assert_lacks "$(<notices)" '-g period'
	calls
	assert_lacks "$(xperf report --folded 2>&1)" '-g period'
}

@test "a parent is the innermost match" {
	calls
	assert_equal "$(rows sample -p '^(parse|emit)$')" "6:parse 3:emit 1:[other]"
	assert_equal "$(rows sample,sym -p emit -x)" "3:copy:emit"
	run -1 xperf report -p '('
	assert_contains "$output" "not a regular expression"
}

@test "a chain is cut at its first unmapped address, and the report says so" {
	recording <<-EOF
		event name=e fields=+callchain
		comm name="a;b"
		mmap path=/lib.so start=0x1000 size=0x1000
		sample ip=0x1010 callchain=user,0x1010,0x1020,0x7777,0x1030 repeat=3
	EOF
	assert_equal "$(xperf report --folded 2>/dev/null)" "a:b;[cut];[lib.so];[lib.so] 3"
	run -0 xperf report
	assert_contains "$output" "100.00% of stacks cut"
	assert_contains "$output" "record with --call-graph unwind"
	assert_equal "$(xperf report --json | jq -c '.quality | [.cut_stacks, .broken_stacks]')" "[3,3]"
}

@test "a return address belongs to the function that made the call" {
	recording <<-EOF
		event name=e fields=+callchain
		$(functions ends_in_a_call next leaf)
		sample kernel=1 ip=$(at 2) callchain=kernel,$(at 2),0xffffffff00001100
	EOF
	assert_equal "$(xperf report --folded)" ":1;ends_in_a_call;leaf 1"
}

@test "branches are counted by their ends and their prediction" {
	recording <<-EOF
		event name=e fields=+branches
		$(functions f g)
		sample kernel=1 ip=$(at 0) period=1000 branches=$(at 0),$(at 1),0x31,$(at 1),$(at 0),2,$(at 0),$(at 1),2,0,0,0
	EOF
	assert_equal "$(rows symbol_from,symbol_to,period)" "f:g:2 g:f:1"
	assert_equal "$(rows mispredict,cycles,sample)" "N:-:2 Y:3:1"
	assert_matches "$(table -b)" 'Source Symbol  Target Symbol'
	assert_equal "$(rows sym,period)" "f:1000"
	calls
	run -1 xperf report -b
	assert_contains "$output" "record with -b"
}

@test "branches of a real recording count as in perf" {
	require_corpus
	require_perf
	for reporter in perf xperf; do
		"$reporter" report -f -i "$CORPUS/recordings/quipper/branch-4.14.data" \
			--stdio -q -b -t ';' -F sample,dso_from,dso_to,mispredict 2>/dev/null |
			tr -d ' ' | grep -v 'unknown.*unknown\|^$' | sort >"$reporter.rows"
	done
	[[ -s xperf.rows ]]
	diff perf.rows xperf.rows
}

@test "a real program's inline frames and source lines are named" {
	require_perf_events
	xperf record -q -g -e cpu-clock:u "$WORKLOADS/split" 200
	assert_matches "$(xperf report --folded)" ';main;sixty;spin_until [0-9]+'
	assert_matches "$(xperf report --folded --no-inline)" ';main;sixty [0-9]+'
	assert_contains "$(table -s sym)" "[.] spin_until (inlined)"
	assert_matches "$(rows srcfile,srcline)" '^split.c:"split.c:[0-9]+"'
	assert_matches "$(rows srcfile --full-source-path)" '^[^ ]*tests/workloads/split.c'
	assert_matches "$(graph_of sixty -g folded,srcline)" ';main split.c:[0-9]+'
}
