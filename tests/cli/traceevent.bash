# Holds the evaluator of print formats equal to libtraceevent, both here and in the guest.
# shellcheck disable=SC2016  # the dollars are awk's

# The deliberate differences. In an event whose print format matches the first regular expression,
# a word of the evaluator's that matches the second may differ.
deliberate_differences() {
	cat <<-'END'
		# A value that depends on a name that the kernel left unresolved is "?". libtraceevent takes it for 0.
		.	[?]
		# Likewise, a flag with such a name is shown as a number.
		[{][^}"]*[^0-9A-Za-z_][A-Z_][A-Z0-9_]+[^}"]*, *"	0x[0-9a-f]+
		# libtraceevent takes bit 63 of a table of flags for -1, and shows that flag with any value.
		<< 63[)] *, *"	^[(]?[A-Z]
		# libtraceevent ignores the parentheses of A & (B | C), where the evaluator follows C.
		__print_flags[(]REC->flags & [(]0x00040000 [|]	^flags=
		# Nor does it heed those of A < (B ? C : D).
		REC->fallback_order < [(]	^fragmenting=
		# A shift by the type's width or more is undefined. The evaluator gives 0.
		<< REC->	=0$|^0$
	END
}

# unlisted_differences TRACEFS <TEXTS: of the tool payload_texts. Ends with the number of equal ones.
# Blanks are not compared: libtraceevent pads no %s whose table lacks the value, and the kernel does.
unlisted_differences() {
	deliberate_differences | grep -v '^#' >rules
	awk -F '\t' -v events="$1/events" '
		function is_listed(word,    i) {
			for (i in formats)
				if (format ~ formats[i] && word ~ words[i]) return 1
			return 0
		}
		FILENAME == "rules" { formats[FNR] = $1; words[FNR] = $2; next }
		$2 ~ /^.FAILED TO PARSE/ || $3 ~ /^.FAILED TO PARSE/ { next }
		$2 "" == $3 "" { equal++; next }
		{
			file = $1; sub(":", "/", file); file = events "/" file "/format"
			format = ""
			while ((getline line <file) > 0)
				if (format != "" || line ~ /^print fmt/) format = format line
			close(file)
			count = split($2, ours, " ")
			listed = count == split($3, theirs, " ")
			for (i = 1; listed && i <= count; i++)
				listed = ours[i] "" == theirs[i] "" || is_listed(ours[i])
			if (!listed) print $1 "\n  evaluator:     " $2 "\n  libtraceevent: " $3
		}
		END { print equal + 0 " equal" }' rules -
}

# check_every_format TRACEFS
check_every_format() {
	local verdict total
	"$TOOLS/payload_texts" "$1" >texts
	verdict=$(unlisted_differences "$1" <texts)
	assert_matches "$verdict" '^[0-9]+ equal$'
	total=$(wc -l <texts)
	assert_between "$total" 1000 100000
	assert_between "${verdict% equal}" $((total * 9 / 10)) "$total"
}
