#!/usr/bin/env bats
# Files as people save them give the same result as clean ones, or a message that names the cause.
# shellcheck disable=SC2030,SC2031,SC2317  # each test is a process; forms are called by name

load common
load report
load sysfs

bom() { printf '\xef\xbb\xbf' && cat; }
crlf() { sed 's/$/\r/'; }
cr() { tr '\n' '\r'; }
utf16le() { crlf | bom | iconv -t UTF-16LE; }
utf16be() { bom | iconv -t UTF-16BE; }
utf16_without_bom() { iconv -t UTF-16LE; }
no_last_line_end() { printf %s "$(cat)"; }
blank_lines() { sed 's/^/\n  /; s/$/ \t\n/'; }
wide_gaps() { sed 's/ /\t  /; s/ \([^ ]*\)$/  \1/'; }
lower_keys() { sed -E 's/"[A-Za-z]+":/\L&/g'; }
upper_keys() { sed -E 's/"[A-Za-z]+":/\U&/g'; }
padded_strings() { sed -E 's/"([^"]*)"/" \1 "/g'; }

BYTE_FORMS=(bom crlf cr no_last_line_end blank_lines)
TEXT_FORMS=("${BYTE_FORMS[@]}" utf16le utf16be)

# same_in_forms 'FORM...' FILE EXPECTED COMMAND... <CLEAN_TEXT
same_in_forms() {
	local form
	cat >clean
	for form in cat $1; do
		$form <clean >"$2"
		assert_equal "$form: $("${@:4}" 2>&1 </dev/null)" "$form: $3"
	done
}

encodings() {
	xperf stat --dry-run "$@" | jq -js 'map("\(.config)/\(.config1)") | unique | join(" ")'
}

use_tables() {
	use_sysfs skylake
	export XPERF_EVENTS_PATH=tables XDG_DATA_DIRS=$PWD
	mkdir -p tables/x86/model
	echo 'GenuineIntel-6-5E,v1,model,core' >tables/x86/mapfile.csv
}

table() {
	cat <<-'END'
		[{"EventName": "A.B", "EventCode": "0x48", "UMask": "0x2", "CounterMask": "1"},
		 {"EventName": "C.D", "EventCode": "0xb7", "MSRIndex": "0x1a6", "MSRValue": "0x10", "Unit": "CPU"},
		 {"MetricName": "mine", "MetricExpr": "A.B / C.D"}]
	END
}

@test "metric files" {
	recording <<-END
		event name=cycles
		comm name=c
		sample ip=1 period=8
	END
	scaled() { xperf report --json -s comm --metrics-file m.json -M mine | jq -c '.events[0].rows[0].metrics'; }
	same_in_forms "${TEXT_FORMS[*]} lower_keys upper_keys padded_strings" m.json '{"half":400}' scaled <<-'END'
		[{"MetricName": "half", "MetricExpr": "cycles / 2",
		  "MetricGroup": "Mine", "ScaleUnit": "100%"}]
	END
	echo '{"MetricName": "a", "MetricExpr": "1", "metricexpr": "2"}' >m.json
	run -1 xperf report --metrics-file m.json -M a
	assert_contains "$output" "m.json: 'MetricExpr' and 'metricexpr' are the same key"
	printf '// mine\n[]\n' >m.json
	run -1 xperf report --metrics-file m.json -M a
	assert_matches "$output" 'm.json:1:1: bad JSON.*without comments'
}

@test "vendor tables" {
	use_tables
	table | same_in_forms "${TEXT_FORMS[*]} lower_keys upper_keys padded_strings" \
		tables/x86/model/EVENTS.JSON '0x1000248/0x0 0xb7/0x10' encodings -M mine
}

@test "mapfile.csv" {
	use_tables
	table >tables/x86/model/events.json
	semicolons() { tr , ';'; }
	quoted_cells() { sed -E 's/[^,]+/"&"/g'; }
	padded_cells() { sed 's/,/ , /g'; }
	lower_case() { tr '[:upper:]' '[:lower:]'; }
	same_in_forms "${TEXT_FORMS[*]} semicolons quoted_cells padded_cells lower_case" \
		tables/x86/mapfile.csv 0x1000248/0x0 encodings -e a.b <<-END
			Family-model,Version,Filename,EventType
			GenuineIntel-6-(4E|5E),v1,model,core
		END
}

@test "watched files" {
	require_perf_events
	level() { xperf stat -x , -e faults:u -f "value,name=level$1" true 2>&1 | grep ,level | cut -d , -f 1,2; }
	same_in_forms "${TEXT_FORMS[*]}" value 41.5, level <<<41.5
	printf 'Total: 9 kB\nFree: 5 kB\n' | same_in_forms "${TEXT_FORMS[*]} wide_gaps" value 5,kB level ,key=Free
	run -125 xperf stat -f value,key=FREE true
	assert_contains "$output" 'did you mean key=Free?'
}

@test "a watched file is not guessed at, and the message names the cause" {
	refused() {
		printf %b "$1" >value
		run -125 xperf stat -f "value$2" true
		assert_contains "$output" "$3"
	}
	for terms in '' ,field=1; do
		refused '1e\xe2\x88\x925\n' "$terms" 'is not a number: it has a Unicode minus (U+2212)'
		refused '1\xc2\xa0234\n' "$terms" 'is not a number: it has a no-break space (U+00A0)'
		refused '1e\xe2\x80\x915 3\n' "$terms" 'is not a number: it has the character U+2011'
		refused '12\xe2\x80\x99345 1\n' "$terms" 'it has the character U+2019'
		refused '1\xef\xbc\x8e5 1\n' "$terms" 'it has the character U+FF0E'
		refused '5\x007\x00' "$terms" 'NUL bytes: binary data, or UTF-16 without a BOM'
	done
	refused '\xe2\x80\x935 7\n' ,field=1 'an en dash'
	refused 'a=1\xe2\x80\xaf234\n' ,field=a 'a narrow no-break space'
	refused '\xff\xfe5\x007' '' 'not valid UTF-16'
	require_perf_events
	printf 'a: 1\xc2\xa0234\nb: 25\xc2\xb0C\n' >value
	run -0 xperf stat -x , -e faults:u -f value,key=b,name=level true
	assert_contains "$output" $'25,\xc2\xb0C,level'
}

@test "perf maps" {
	mkdir tmp
	recording <<-END
		event name=cycles
		mmap path=//anon start=0xa000 size=0x1000
		sample ip=0xa010 repeat=2
		sample ip=0xa110
	END
	upper_numbers() { sed 's/^a/0XA/'; }
	printf 'a000 100 first\na100 100 second\n' | same_in_forms "${BYTE_FORMS[*]} wide_gaps upper_numbers" \
		tmp/perf-1.map '2:first 1:second' rows samples,sym --symfs .
	for form in utf16le utf16be utf16_without_bom; do
		$form <clean >tmp/perf-1.map
		assert_matches "$(xperf report --symfs . 2>&1)" 'is UTF-16 or binary.*save it as UTF-8'
	done
	printf 'a000 100 first\na100,100,second\n' >tmp/perf-1.map
	assert_matches "$(xperf report --symfs . 2>&1)" '1 of the lines cannot be read as START SIZE NAME.* first'
	: >tmp/perf-1.map
	assert_contains "$(xperf report --symfs . 2>&1)" 'the perf map of process 1 is empty'
}

@test "copies of kallsyms" {
	recording <<-END
		event name=cycles
		mmap kernel=1 path=[kernel.kallsyms]_text start=0xffff1000 size=0x200 offset=0xffff1000
		sample kernel=1 ip=0xffff1050 repeat=2
		sample kernel=1 ip=0xffff1090
	END
	upper_numbers() { sed 's/^ffff/0xFFFF/'; }
	one_line_indented() { sed '/two/s/^/ /'; }
	from_nm() { printf '# saved\n         U undefined\n  (null) A zero\n' && cat; }
	printf 'ffff1000 T _text\nffff1040 t one\nffff1080 T two\nffff1200 T _etext\n' |
		same_in_forms "${TEXT_FORMS[*]} wide_gaps upper_numbers one_line_indented from_nm" \
			kallsyms '2:one 1:two' rows samples,sym --kallsyms kallsyms
	sed 's/ T two/ two/' clean >kallsyms
	run -1 xperf report --kallsyms kallsyms
	assert_contains "$output" "kallsyms:3: 'ffff1080 two' is not ADDRESS TYPE NAME"
}
