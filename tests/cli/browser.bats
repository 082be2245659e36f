#!/usr/bin/env bats
# The terminal browser of xperf report.

load common
load report
load tmux

setup() {
	common_setup
	terminal_setup
	recording <<-EOF
		event name=cycles fields=+callchain,cgroup
		event name=faults fields=+callchain,cgroup
		cgroup id=5 path=/web
		comm name=app
		comm name=other pid=2
		$(functions main parse emit 'copy\x1b[2J')
		$(stack 4 3 1 1 0)
		$(stack 3 3 2 0)
		$(stack 2 1 1 0) pid=2 cgroup=5
		$(stack 1 0)
		$(stack 6 2 0) event=1
	EOF
}

teardown() {
	terminal_teardown
}

@test "it is the default on a terminal, and shows a real profile in order" {
	require_perf_events
	xperf record -q -e cpu-clock:u "$WORKLOADS/split" 400
	on_terminal "'$XPERF' report"
	expect "Overhead  Command  Shared Object +Symbol.*sixty.*thirty.*ten.*\? keys"
	press '?'
	expect "Keys.*zoom into the row's thread"
	press q q
	expect "ended with 0"
	assert_lacks "$(screen)" sixty
}

@test "call chains unfold a branch at a time, or all at once" {
	on_terminal "'$XPERF' report --no-children -s sym"
	expect '\+ +70.00%  \[k\] copy\\x1b\[2J'
	press Enter
	expect '- +70.00%.*   \+ 70.00% copy'
	press Down Enter
	expect '      \+ 40.00% parse.      \+ 30.00% emit'
	press C
	expect_gone "40.00%"
	press E
	expect '- 40.00% parse. +parse. +main.*- 30.00% emit. +main'
}

@test "the levels of a hierarchy unfold" {
	on_terminal "'$XPERF' report -H -s comm,sym -g none"
	expect '\+ +80.00%  app.\+ +20.00%  other'
	press Down +
	expect '- +20.00%  other. +20.00% +\[k\] parse'
}

@test "zooms and the search narrow the rows, and Esc undoes them" {
	on_terminal "'$XPERF' report --no-children -s comm,sym"
	expect "other"
	press Down t
	expect "tid: 2"
	expect_gone "copy"
	press F
	expect "100.00%  other"
	press Escape
	expect "copy"
	press g
	expect "cgroup: /web"
	press g d
	expect "dso: parse"
	press d / m a i x BSpace Enter
	expect "sym: mai.*\[k\] main"
	expect_gone "parse"
	press m Down Enter
	expect "sym: mai, comm: app"
}

@test "any column sorts, and Tab switches events" {
	on_terminal "'$XPERF' report -s sym"
	expect "main.*copy.*parse.*emit"
	press '>'
	expect "sorted by Self.*copy.*parse.*main.*emit"
	press s Down Down Enter
	expect "sorted by Symbol.*copy.*emit.*main.*parse"
	press Tab
	expect "Samples: 6 of event 'faults'.*main.*emit"
}

@test "it scrolls both ways, and follows a resize" {
	recording <<-EOF
		event name=e
		comm name=app
		mmap path=/$(printf 'a_long_name_%.0s' {1..6}) start=0x1000 size=0x1000
		sample ip=0x1000 repeat=100 ip_count=100 ip_step=1
	EOF
	on_terminal "'$XPERF' report"
	expect "a_long_name"
	assert_lacks "$(screen)" "0x00"
	press End Right Right Right Right Right Right
	expect "0x0000000000000063"
	terminal resize-window -x 140 -y 50
	press Home
	expect "1.00%  app .*0x000000000000002d"
	press n
	expect "Notices.*have no name"
}

@test "NO_COLOR turns colours off" {
	on_terminal "'$XPERF' report; NO_COLOR=1 '$XPERF' report -n"
	expect "Children"
	assert_matches "$(coloured_screen)" $'\e''\[31m'
	press q
	expect "Self +Samples"
	assert_equal "$(coloured_screen | matching -cE $'\e''\[[34][0-7]m')" 0
}

@test "a recording can come through a pipe" {
	recording --pipe <<-EOF
		event name=piped
		sample ip=1
	EOF
	on_terminal "cat perf.data | '$XPERF' report -i -"
	expect "event 'piped'"
	press q
	expect "ended with 0"
}

@test "the terminal is restored after a signal" {
	for signal in INT TERM HUP; do
		on_terminal "stty -g >before; sh -c 'echo \$\$ >pid; exec \"\$0\" report' '$XPERF'; stty -g >after"
		expect "Children"
		kill -s "$signal" "$(<pid)"
		expect "ended with"
		assert_equal "$(<after)" "$(<before)"
		assert_equal "$(terminal display-message -p '#{alternate_on} #{cursor_flag}')" "0 1"
		terminal_teardown
		terminal_setup
	done
}

@test "a terminal that cannot place the cursor gets text, and a reason" {
	on_terminal "TERM=dumb '$XPERF' --no-pager report -g none -s comm --event cycles"
	expect "showing text instead of the browser.*80.00% +app.*ended with 0"
}

@test "--stats and --header-only print text on a terminal too" {
	on_terminal "'$XPERF' --no-pager report --header-only && '$XPERF' --no-pager report --stats"
	expect "SAMPLE events: +16.*ended with 0"
}
