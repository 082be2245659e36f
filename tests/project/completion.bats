#!/usr/bin/env bats
# Tab in real shells. A stand-in for xperf passes --complete on, and logs the words of any other line.
# shellcheck disable=SC2016  # the shells expand their own variables

load ../cli/common
load ../cli/tmux

setup() {
	common_setup
	mkdir bin 'some dir'
	touch 'my profile.data' operand.txt
	cat >bin/xperf <<-END
		#!/bin/sh
		[ "\$1" != --complete ] || exec '$XPERF' "\$@"
		(IFS='|'; printf '%s\n' "\$*") >>'$PWD/lines'
	END
	printf '#!/bin/sh\n' >bin/a-workload
	chmod +x bin/*
	export PATH=$PWD/bin:$PATH TRACEFS_PATH=$PWD/tracefs
	local id=1 name
	for name in sched/sched_switch sched/sched_wakeup 'odd/q$(touch ran)'; do
		mkdir -p "tracefs/events/$name"
		echo $((id++)) >"tracefs/events/$name/id"
	done
}

teardown() {
	terminal_teardown
}

# The names that xperf offers.
offered() {
	xperf --complete "$@" | sed 1d | cut -f 1
}

has_lines() {
	[[ -f lines ]] && (($(wc -l <lines) >= $1))
}

# Each line has keys, where % is Tab, then # and the words that xperf must then get.
type_lines() {
	local keys words
	expect 'ready>'
	while IFS='#' read -r keys words; do
		press -l -- "xperf ${keys//%/$'\t'}"
		press Enter
		printf '%s\n' "$words" >>expected
		wait_until has_lines "$(wc -l <expected)" || fail "$(screen)"
	done
	diff expected lines
	[[ ! -e ran ]]
}

common_lines() {
	cat <<-'END'
		repo%--stdi%#report|--stdio
		--no-pager cac%#--no-pager|cache
		mem rep%-t st%#mem|report|-t|store
		tables i%#tables|install
		cache --ldl%#cache|--ldlat
		stat -e task-c%#stat|-e|task-clock
		stat -aecs,minor-f%#stat|-aecs,minor-faults
		stat --event=cs,sche%sched_sw%-a#stat|--event=cs,sched:sched_switch|-a
		record -e '{cs,minor-f%#record|-e|{cs,minor-faults
		stat -e odd:q%#stat|-e|odd:q$(touch ran)
		stat -M branch_miss_ra%#stat|-M|METRIC
		stat -f /proc/meminfo,key=MemAv%#stat|-f|/proc/meminfo,key=MemAvailable
		report -s dso,srcfi%#report|-s|dso,srcfile
		report -i my%#report|-i|my profile.data
		report -i my\ p%#report|-i|my profile.data
		report --input=ope%#report|--input=operand.txt
		report --symfs som%x#report|--symfs|some dir/x
		stat -a a-workl%#stat|-a|a-workload
		stat -- a-workload ope%#stat|--|a-workload|operand.txt
	END
}

# With a metric that this machine lists.
lines_to_type() {
	local metric
	metric=$(offered stat -M '' | awk '{ print length, $0 }' | sort -n | tail -n 1 | cut -d ' ' -f 2)
	common_lines | sed "s/branch_miss_ra/${metric%?}/; s/METRIC/$metric/"
}

start_bash() {
	terminal_setup
	printf '%s\n' "PS1='ready> '" "$@" "source '$ROOT/scripts/completion/xperf.bash'" >rc
	on_terminal 'INPUTRC=/dev/null bash --rcfile rc'
}

@test "bash completes by itself" {
	start_bash 'complete -r'
	type_lines < <(lines_to_type)
}

@test "bash completes with bash-completion" {
	[[ -f /usr/share/bash-completion/bash_completion ]] || skip "bash-completion is not installed"
	start_bash 'source /usr/share/bash-completion/bash_completion' 'complete -W its-own a-workload'
	type_lines < <(lines_to_type | sed '$d' && echo 'stat -e a:b a-workload its%#stat|-e|a:b|a-workload|its-own')
}

@test "zsh completes, and describes the choices" {
	require_command zsh
	terminal_setup
	printf '%s\n' "fpath=('$ROOT/scripts/completion' \$fpath)" 'autoload compinit' 'compinit -u -D' \
		"PS1='ready> '" >.zshrc
	on_terminal 'zsh -d'
	type_lines < <(lines_to_type)
	press -l $'xperf stat --per-\t'
	expect '--per-socket +-- a line for each socket'
}

@test "every long option of --help is offered, and no refused one" {
	for command in stat record report script 'mem record' 'lock contention'; do
		# shellcheck disable=SC2086  # a command and its verb
		diff <(offered $command -- | sort -u) <({
			xperf $command --help | sed -nE 's/^  (-., |    )(--[[:alnum:]_-]+).*/\2/p'
			echo --help
		} | sort -u)
	done
	assert_empty "$(offered record --aux-sam)"
	assert_equal "$(offered report --no-chi)" --no-children
}

@test "every fixed value that is offered is accepted" {
	for line in 'record --call-graph' 'record --branch-filter' 'record --clockid' 'record --synth' \
		'top --call-graph' 'report --call-graph' 'report --percentage' 'report --breakdown' \
		'annotate --disassembler-style' 'annotate --percent-type' 'mem report --type' 'script --fields' \
		'c2c report --display' 'c2c report --coalesce' 'lock contention --key'; do
		read -ra words <<<"$line"
		values=$(offered "${words[@]}" '')
		[[ -n $values ]] || fail "nothing is offered for $line"
		for value in $values; do
			# A privilege level needs a kind of branch beside it.
			[[ $line != *branch-filter ]] || value+=,any
			xperf "${words[@]::${#words[@]}-1}" "${words[-1]}=$value" --help >/dev/null
		done
	done
}

@test "completing runs nothing and writes nothing" {
	printf '#!/bin/sh\n# Mine\n# completion: up --fast\ntouch ran\n' >bin/xperf-mine
	chmod +x bin/xperf-mine
	assert_equal "$(offered mine '') $(offered mine up -)" 'up --fast'
	assert_equal "$(xperf --complete stat --pre 'touch ran' -o ran touch ran '')" $'command\t2'
	assert_equal "$(xperf --complete record --help -h -o ran '')" $'command\t0'
	assert_equal "$(offered stat --no-such-option --per-so)" --per-socket
	assert_contains $'\n'"$(offered stat -p "1,$$")" $'\n'$$
	[[ ! -e ran ]]
}
