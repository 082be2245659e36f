#!/usr/bin/env bats
# Each command's --help against its page in Documentation/.

load ../cli/common

commands() {
	xperf --help | awk '/^Commands:/ { on = 1; next } !NF { on = 0 } on { print $1 }'
}

# Reads the output of --help.
options_in_help() {
	matching -oE '^ +(-[[:alnum:]]\b(, |$| )?)?(--[[:alnum:]][[:alnum:]_-]*)?' <(matching -E '^( {2}| {6})-') |
		options_in_text
}

options_in_text() {
	matching -oE '(^|[^[:alnum:]_-])(--[[:alnum:]][[:alnum:]_-]*|-[[:alnum:]]\b)' | sed 's/^[^-]//' | sort -u
}

# section PAGE TITLE
section() {
	awk -v title="## $2" '/^## / { on = $0 == title } on' "$1"
}

# The options that open a list item, a table row or a paragraph, up to the text that explains them.
options_defined_in() {
	# shellcheck disable=SC2016  # the backquotes are Markdown
	section "$1" OPTIONS | awk 'previous == "" || /^[-*|] /; { previous = $0 }' |
		matching -oE '^([-*|] +)?(\**`-[^`]*`\**,? *)+' | options_in_text
}

@test "every command has a page with the usual sections" {
	[[ -n $(commands) ]]
	for command in $(commands); do
		page=$ROOT/Documentation/xperf-$command.md
		assert_equal "$(head -n 1 "$page")" "# xperf-$command(1)"
		for title in NAME SYNOPSIS DESCRIPTION OPTIONS EXAMPLES 'EXIT STATUS'; do
			[[ -n $(section "$page" "$title") ]] || echo "${page##*/} lacks $title"
		done
	done >problems
	assert_empty "$(<problems)"
}

@test "every option of --help is under OPTIONS in the command's page" {
	for command in $(commands); do
		xperf "$command" --help | options_in_help | tee -a all >in-help
		section "$ROOT/Documentation/xperf-$command.md" OPTIONS | options_in_text >in-page
		comm -23 in-help in-page | sed "s/^/xperf-$command.md lacks /"
	done >problems
	[[ -s all ]]
	assert_empty "$(<problems)"
}

@test "the command knows every long option that its page defines" {
	for command in $(commands); do
		xperf "$command" --help | options_in_help >in-help
		for option in $(options_defined_in "$ROOT/Documentation/xperf-$command.md" | tee -a all |
			comm -13 in-help - | matching -e '^--'); do
			# Other spellings and negations are not in --help.
			run xperf "$command" "$option" --help --help
			[[ $status == @(0|1|125) && $output != *"unknown option"* ]] || echo "xperf $command lacks $option"
		done
	done >problems
	[[ -s all ]]
	assert_empty "$(<problems)"
}
