#!/usr/bin/env bats
# Payloads that the evaluator cannot print go to libtraceevent, in a child process.

load common
load traceevent
load unprivileged

setup() {
	common_setup
	[[ $(xperf version --build-options) == *'libtraceevent: [ on'* ]] || skip "libtraceevent is not installed"
	require_command cc
	# misbehave(N) does to the child what N asks for. Each child leaves its pid and capabilities.
	mkdir -m 777 plugins
	cc -shared -fPIC -o plugins/plugin_test.so -x c - <<-'END'
		#include <signal.h>
		#include <stdlib.h>
		#include <traceevent/event-parse.h>
		#include <unistd.h>
		static unsigned long long misbehave(struct trace_seq *text, unsigned long long *n)
		{
			if (*n == 1) raise(SIGSEGV);
			while (*n == 2) {}
			if (*n == 3) fclose(fopen("blocked", "w")), pause();
			if (*n == 4) exit(0);
			puts("noise"), fflush(stdout), fputs("noise", stderr);
			return 2 * *n;
		}
		static int whole(struct trace_seq *text, struct tep_record *record, struct tep_event *event, void *more)
		{
			trace_seq_puts(text, "by the plugin");
			return more != NULL;
		}
		static int flood(struct trace_seq *text, struct tep_record *record, struct tep_event *event, void *unused)
		{
			for (int i = 0; ((char *)record->data)[4] == 5 && i < 1 << 18; i++) trace_seq_puts(text, "flooding");
			return 1;
		}
		int TEP_PLUGIN_LOADER(struct tep_handle *tep)
		{
			char line[200];
			FILE *status = fopen("/proc/self/status", "r"), *log = fopen("children", "a");
			while (fgets(line, sizeof(line), status))
				if (!strncmp(line, "CapPrm:", 7)) fprintf(log, "%d %s", getpid(), line + 8);
			fclose(status), fclose(log);
			tep_register_event_handler(tep, -1, "test", "whole", whole, NULL);
			tep_register_event_handler(tep, -1, "test", "prefixed", whole, "more");
			tep_register_event_handler(tep, -1, "test", "flood", flood, NULL);
			return tep_register_print_function(tep, misbehave, TEP_FUNC_ARG_LONG, "misbehave",
							   TEP_FUNC_ARG_INT, TEP_FUNC_ARG_VOID) < 0;
		}
	END
	export TRACEEVENT_PLUGIN_DIR=$PWD/plugins
}

teardown() {
	[[ -z ${running-} ]] || kill -KILL "$running" 2>/dev/null || true
	remove_unprivileged_directory
}

MISBEHAVING='"twice=%d", misbehave(REC->n)'

# recording NAME PRINT_FORMAT N...: a sample of that tracepoint for each value of its field n.
recording() {
	local n
	printf '%s\n' "name: $1" 'ID: 70000' format: \
		$'\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;' '' \
		$'\tfield:unsigned long n;\toffset:4;\tsize:8;\tsigned:0;' '' "print fmt: $2" >format
	{
		echo "event name=test:$1 type=2 config=70000 fields=+raw"
		echo 'formats files=format'
		echo 'ksymbol name=a_function address=0x40 size=0x20'
		for n in "${@:3}"; do
			printf 'sample raw=00000000%02x00000000000000\n' "$n"
		done
	} | "$TOOLS/mkrecording" perf.data
}

# texts_are TEXT...: leaves the notices in the file `notices`.
texts_are() {
	xperf script -F trace >texts 2>notices
	assert_equal "$(<texts)" "$(printf '%s\n' "$@")"
}

# children_were COUNT: so many ran, and none is left.
children_were() {
	local pid
	assert_equal "$(wc -l <children)" "$1"
	while read -r pid _; do
		[[ ! -e /proc/$pid ]] || fail "child $pid is left" || return
	done <children
}

require_tracefs() {
	require_root
	require_event sched:sched_process_exec
	TRACEFS=$(awk '$3 == "tracefs" { print $2; exit }' /proc/mounts)
}

@test "the evaluator and libtraceevent agree on every format of this kernel" {
	require_tracefs
	check_every_format "$TRACEFS"
}

@test "a difference that is not listed is found" {
	mkdir -p events/a/b
	echo 'print fmt: "n=%d p=%p", REC->n, base' >events/a/b/format
	printf 'a:b\t%s\t%s\n' 'n=1 p=?' 'n=1 p=0x0' 'n=1 p=?' 'n=2 p=0x0' 1 01 n=3 n=3 >texts
	run -0 unlisted_differences . <texts
	assert_equal "$(grep -o 'libtraceevent: .*' <<<"$output")" $'libtraceevent: n=2 p=0x0\nlibtraceevent: 01'
	assert_equal "${lines[-1]}" "1 equal"
}

@test "a format that the evaluator understands starts no child" {
	recording whole '"n=%lu", REC->n' 7
	texts_are n=7
	[[ ! -e children ]]
}

@test "one child prints the others, with plugins, kernel symbols and kernel strings" {
	recording e '"twice=%d %pS %s", misbehave(REC->n), REC->n, REC->n' 68 69
	texts_are 'twice=136 a_function+0x4 44' 'twice=138 a_function+0x5 45'
	assert_empty "$(<notices)"
	children_were 1
	assert_equal "$(xperf script --json | jq -c '[.trace, .fields.n]' | tail -n 1)" '["twice=138 a_function+0x5 45",69]'
	recording e '"%d %s", misbehave(0), REC->n' 1
	texts_are '0 constant'
}

@test "the library's own plugins are loaded" {
	compgen -G '/usr/lib*/*/traceevent/plugins/plugin_jbd2.so' >/dev/null || skip "its plugins are not installed"
	recording e '"%u ms", jiffies_to_msecs(REC->n)' 7
	texts_are '7 ms'
}

@test "an unresolved name stays ? unless a plugin prints the whole event" {
	recording whole '"%lu", REC->n + unresolved' 7
	texts_are 'by the plugin'
	recording prefixed '"%lu", REC->n + unresolved' 7 8
	texts_are '?' '?'
	recording e '"%lu", REC->n + unresolved' 7
	texts_are '?'
}

@test "what neither understands is shown as fields" {
	recording e '"%d", unheard_of(REC->n)' 7 8
	texts_are '[FAILED TO PARSE] n=7' '[FAILED TO PARSE] n=8'
	assert_empty "$(<notices)"
	recording e '"%c %d", REC->n, misbehave(0)' 65
	assert_matches "$(xperf script -F trace)" '^(A 0|.FAILED TO PARSE. n=65)$'
}

@test "a crash, an exit or a flood of text costs only that text, with one notice" {
	recording flood "$MISBEHAVING" 6 1 7 4 5 1 8
	texts_are twice=12 '[FAILED TO PARSE] n=1' twice=14 '[FAILED TO PARSE] n='{4,5,1} twice=16
	assert_equal "$(grep -c "libtraceevent crashed on 'test:flood'" notices)" 1
	children_were 5
}

@test "a hang costs only that text, whether the child loops or blocks" {
	local n
	for n in 2 3; do
		rm -f children
		recording e "$MISBEHAVING" 6 "$n" 7
		texts_are twice=12 "[FAILED TO PARSE] n=$n" twice=14
		assert_contains "$(<notices)" "libtraceevent hung on 'test:e'"
		children_were 2
	done
}

@test "a format on which it keeps failing is given up" {
	recording e "$MISBEHAVING" 1{,,,,}{,,,,} 6
	texts_are '[FAILED TO PARSE] n=1'{,,,,}{,,,,} '[FAILED TO PARSE] n=6'
	assert_contains "$(<notices)" "failed too often on 'test:e'"
	children_were 20
}

@test "a blocked child ends when xperf is killed" {
	recording e "$MISBEHAVING" 3
	"$XPERF" script >/dev/null 3>&- &
	running=$!
	wait_until test -e blocked
	kill -KILL "$running"
	wait_until has_ended "$(cut -d ' ' -f 1 children)"
}

@test "without the library the fields are shown, with one notice" {
	mkdir libraries
	: >libraries/libtraceevent.so.1
	recording e "$MISBEHAVING" 6 7
	LD_LIBRARY_PATH=$PWD/libraries texts_are '[FAILED TO PARSE] n='{6,7}
	assert_equal "$(grep -c 'libtraceevent cannot be loaded: .*libtraceevent.so.1' notices)" 1
}

@test "plugins do not get the capabilities of xperf's file" {
	require_root
	require_command setcap
	recording e "$MISBEHAVING" 6
	require_unprivileged perf.data plugins/plugin_test.so
	setcap cap_perfmon,cap_syslog=ep xperf || skip "this file system keeps no capabilities"
	assert_equal "$(TRACEEVENT_PLUGIN_DIR=$PWD unprivileged ./xperf script -F trace)" twice=12
	assert_matches "$(<children)" '^[0-9]+ 0+$'
}

@test "trace uses it too, and does not trace the child" {
	local file
	require_tracefs
	for file in header_{page,event} sched/sched_process_exec/{id,format}; do
		mkdir -p "$(dirname "tracefs/events/$file")"
		sed 's/^print fmt:.*/print fmt: "ran %s %d", __get_str(filename), misbehave(21)/' \
			"$TRACEFS/events/$file" >"tracefs/events/$file"
	done
	cp /bin/true last
	TRACEFS_PATH=$PWD/tracefs xperf trace -a -o out -e sched:sched_process_exec \
		sh -c 'until [ -s children ]; do sleep 0.02; done; ./last'
	assert_contains "$(<out)" 'sched:sched_process_exec(ran ./last 42)'
	children_were 1
	assert_lacks "$(<out)" "/$(cut -d ' ' -f 1 children) "
	assert_matches "$(<out)" 'last/[0-9]+ '
}
