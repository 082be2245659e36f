#!/usr/bin/env bats
# xperf's option tables against perf's own help, and against Documentation/coming-from-perf.md.
# shellcheck disable=SC2016,SC2086  # backquotes are Markdown; a command and its verb are two words

load ../cli/common
load perf_flags

# in_state STATE COMMAND [VERB]
in_state() {
	xperf --list-options "${@:2}" |
		awk -F '\t' -v state="$1" '$4 == state { print $2 == "" ? "-" $1 : "--" $2 }' | sort -u
}

# documented PHRASE: the flags in the list item that starts with it.
documented() {
	awk -v start="- $1:" '!/^  / { on = index($0, start) == 1 } on' "$PAGE" |
		sed '1s/^[^:]*://' | matching -oE -e '-[[:alnum:]_-]+' | sort
}

require_reference_perf() {
	require_perf
	[[ $(perf --version) == *' 6.1.'* ]] || skip "the flags are those of perf 6.1"
}

@test "every flag of perf's is implemented, accepted or refused by name" {
	require_reference_perf
	assert_every_flag_is_known
}

@test "that check finds each kind of gap" {
	printf '%s\t%s\t%s\t%s\t\n' a all none implemented b other none implemented '' count none ignored >table
	run -0 gaps table /dev/null <<-'END'
		    -a, --all             fine
		    -b, --branch          another meaning
		        --count <n>       a value
		    -z                    a letter
	END
	assert_equal "$output" '--branch is unknown
-b is --other, not --branch
--count differs in taking a value
-z is unknown'
}

@test "every command and global option of perf's works or is refused by name, as the page says" {
	require_reference_perf
	# The last two are new in perf 6.12.
	for word in $(perf --list-cmds) $(perf --list-opts) check --debug-file; do
		run xperf "$word" --help
		((status <= 1)) || echo "$word gives status $status"
		[[ $output != *"is not an xperf command"* ]] || echo "$word is unknown"
		[[ $output != *"does not have perf's"* ]] || echo "$word"
	done | sort >absent
	section 'Missing commands' | cut -s -d '|' -f 2 | grep -oE '`[a-z-]+`' | tr -d '`' | sort >listed
	assert_equal "$(<listed)" "$(<absent)"
	assert_contains "$(<absent)" timechart
}

@test "the page lists exactly the flags that are refused, and those without effect" {
	commands_and_verbs | while read -r command; do
		for state in refused:refuses ignored:ignores; do
			# A verb's list leaves out what the command that it builds on has.
			case $command in
			'stat record') in_state ${state%:*} stat ;;
			*' record' | 'mem report') in_state ${state%:*} ${command#* } ;;
			esac >inherited
			in_state ${state%:*} $command | comm -23 - inherited | tee -a all |
				comm -3 - <(documented "\`$command\` ${state#*:}") | sed "s/^/$command ${state#*:}: /"
		done
	done >problems
	assert_between "$(wc -l <all)" 100 1000
	assert_empty "$(<problems)"
}

@test "a refused flag fails with its name and a remedy" {
	mapfile -t commands < <(commands_and_verbs)
	for command in "${commands[@]}"; do
		flag=$(in_state refused $command | tail -n 1)
		[[ -n $flag ]] || continue
		run ! xperf $command "$flag"
		assert_matches "$output" "$flag: xperf does not have this option of perf's.*hint: .+"
		echo "$command" >>tried
	done
	assert_between "$(wc -l <tried)" 10 100
}
