# Drives a program on a terminal of 80x24, in a tmux server of the test's own.

# A socket's path must be short, which the test's directory may not be.
terminal_setup() {
	require_command tmux
	TMUX_DIRECTORY=$(mktemp -d /tmp/xperf-tmux-XXXXXX)
}

terminal_teardown() {
	[[ -n ${TMUX_DIRECTORY-} ]] || return 0
	terminal kill-server 2>/dev/null || true
	rm -rf "$TMUX_DIRECTORY"
}

terminal() {
	LC_ALL=C.UTF-8 tmux -u -f /dev/null -S "$TMUX_DIRECTORY/socket" "$@" 3>&-
}

# on_terminal SHELL_COMMAND: the screen stays when it ends, and then says "ended with STATUS".
on_terminal() {
	terminal new-session -d -x 80 -y 24 -c "$PWD" bash -c "$1; echo ended with \$?; read -r"
}

press() {
	terminal send-keys "$@"
}

screen() {
	terminal capture-pane -p
}

# With the escape sequences of its colours.
coloured_screen() {
	terminal capture-pane -p -e
}

screen_matches() {
	[[ $(screen) =~ $1 ]]
}

screen_lacks() {
	local text
	text=$(screen) && [[ $text != *"$1"* ]]
}

# expect EXTENDED_REGEX: waits for the screen to match.
expect() {
	wait_until screen_matches "$1" || fail "$(screen)"
}

expect_gone() {
	wait_until screen_lacks "$1" || fail "$(screen)"
}
