# Holds xperf's option tables against the help of the `perf` on PATH.
# shellcheck disable=SC2016,SC2086  # backquotes are Markdown; a command and its verb are two words

PAGE=$ROOT/Documentation/coming-from-perf.md

# Every command that has options, such as "stat" and "mem record".
commands_and_verbs() {
	local command table
	for command in $(xperf --list-cmds); do
		table=$(xperf --list-options "$command" 2>/dev/null) || continue
		if [[ $table == *$'\t'* ]]; then echo "$command"; else echo "$table"; fi
	done
	printf '%s\n' 'trace record' 'stat record' 'stat report'
}

# perf_help COMMAND [VERB]: a verb takes its command's options, and passes on those it does not know.
perf_help() {
	case $* in
	'mem report') perf mem -h; perf report -h ;;
	'trace record') perf record -h ;;
	'stat record') perf stat -h ;;
	'stat report') perf stat report -h ;;
	*' record') perf "$1" -h; perf record -h ;;
	*' '*) perf "$@" -h; perf "$1" -h ;;
	*) perf "$1" -h ;;
	esac 2>&1 </dev/null || true
}

# gaps TABLE NOTES: reads perf's help. A letter with another meaning must be named in the file NOTES.
gaps() {
	awk -F '\t' '
		FILENAME == ARGV[1] {
			if ($1 != "" && !($1 in name_of)) { name_of[$1] = $2; letter_state[$1] = $4 }
			if ($2 != "" && !($2 in takes)) { takes[$2] = $3; state[$2] = $4 }
			next
		}
		FILENAME == ARGV[2] { notes = notes $0; next }
		/^    (-[A-Za-z0-9]([, ]|$)|    --)/ {
			flags++
			letter = /^    -/ ? substr($0, 6, 1) : ""
			name = ""
			rest = substr($0, 7)
			if (match(rest, /^(, |  )--[A-Za-z0-9_-]+/)) {
				name = substr(rest, 5, RLENGTH - 4)
				rest = substr(rest, RLENGTH + 1)
			}
			has_value = rest ~ /^( <|\[| \.\.\.)/
			negated = name ~ /^no-/ ? substr(name, 4) : "no-" name
			if (name != "" && !(name in takes) && !(negated in takes))
				print "--" name " is unknown"
			if (name in takes && state[name] != "refused" && (has_value ? takes[name] == "none" : takes[name] == "required"))
				print "--" name " differs in taking a value"
			if (letter == "" || seen[letter]++)
				next
			if (!(letter in name_of))
				print "-" letter " is unknown"
			else if (name != "" && name_of[letter] != "" && name_of[letter] != name &&
			    name_of[letter] != negated && letter_state[letter] != "refused" &&
			    !index(notes, "`-" letter "`"))
				print "-" letter " is --" name_of[letter] ", not --" name
		}
		END { if (!flags) print "perf listed no flags" }' "$1" "$2" -
}

# section TITLE
section() {
	awk -v title="## $1" '/^## / { on = $0 == title } on' "$PAGE"
}

assert_every_flag_is_known() {
	local command commands title
	mapfile -t commands < <(commands_and_verbs | grep -vxE "compare|doctor")
	assert_between "${#commands[@]}" 19 100
	for command in "${commands[@]}"; do
		xperf --list-options $command >table
		for title in 'In every command' "${command% *}" "${command#* }"; do section "$title"; done >notes
		perf_help $command | gaps table notes | sed "s/^/$command: /"
	done >problems
	assert_empty "$(<problems)"
}
