#!/usr/bin/env bats
# The rules of Documentation/architecture.md that a program can check.

load ../cli/common

# A module includes only modules before it.
MODULES=(base arch system formula symbol probe unwind event count metric data profile capture record
	hist analysis)

# misdirected_includes CHECKOUT
misdirected_includes() {
	(cd "$1" && find lib include -name '*.[ch]' -exec awk -v modules="${MODULES[*]}" '
		BEGIN { for (i = split(modules, names); i; i--) rank[names[i]] = i }
		FNR == 1 {
			split(FILENAME, parts, "/")
			own = parts[1] == "lib" ? parts[2] : parts[3]
			if (!(own in rank)) print FILENAME ": module " own " has no place in the order"
		}
		/^#[ \t]*include[ \t]*("|<xperf)/ {
			split($0, quoted, /["<>]/)
			depth = split(FILENAME, parts, "/") - 3
			count = split(quoted[2], parts, "/")
			if (parts[1] == "xperf" ? !(parts[2] in rank) || rank[parts[2]] > rank[own] \
					: gsub(/\.\.\//, "&", quoted[2]) > depth)
				print FILENAME ":" FNR ": " $0
		}' {} +)
}

# A folder of src/ includes only folders before it. complete/ reads the commands' tables, and
# static/ stands in for parts of the C library.
LAYERS=(static output cli live view export tui cmd complete on_demand main.c)

# program_includes CHECKOUT: "FILE LINE HEADER" for each header of src/ that a file of src/ includes.
program_includes() {
	(cd "$1/src" && find . -name '*.[ch]' -exec awk '
		/^#[ \t]*include[ \t]*"/ {
			split($0, quoted, "\"")
			if (quoted[2] !~ /^xperf\/|\.inc$/) print substr(FILENAME, 3), FNR, quoted[2]
		}' {} +)
}

# layer_breaches CHECKOUT
layer_breaches() {
	local path
	for path in "$1"/src/*; do
		[[ " ${LAYERS[*]} " == *" ${path##*/} "* ]] || echo "${path##*/} has no place among the layers"
	done
	for path in "$1"/src/cmd/*; do
		[[ -f $path/command.c ]] || echo "cmd/${path##*/} is not the folder of a command"
	done
	program_includes "$1" | awk -v layers="${LAYERS[*]}" '
		BEGIN { for (i = split(layers, names); i; i--) rank[names[i]] = i }
		{ split($1, own, "/"); split($3, other, "/"); where = $1 ":" $2 ": " $3 }
		!(own[1] in rank) { next }
		!(other[1] in rank) || $3 ~ /\.\.\// { print where " is not named from src/"; next }
		rank[other[1]] > rank[own[1]] { print where " is in a higher layer" }
		own[1] == "cmd" && other[1] == "cmd" && own[2] != other[2] {
			print where " belongs to another command"
		}'
}

# The order of the layers rules out cycles between them. This finds those among files, and among the
# subfolders of one layer.
include_cycles() {
	program_includes "$1" | awk '
		function folder(path) { return sub(/[^\/]*$/, "", path) && path != "" ? path : "./" }
		{ print $1, $3; print folder($1), folder($3) }' | { tsort >/dev/null || true; } 2>&1
}

# Names that print, exit or handle signals. Forked children may call _exit: the workload, the reader
# of files, the remover of a JVM's trigger file, and the child that record -s tries the kernel out on.
forbidden_calls() {
	nm -A --undefined-only "$1" | awk '
		$NF ~ /^(__)?(v?printf|puts|putchar|perror|psignal|stdout|stderr)(_chk)?$/ ||
		$NF ~ /^(exit|quick_exit|v?(err|warn)x?|error|error_at_line|setlocale)$/ ||
		($NF ~ /^_[eE]xit$/ && $1 !~ /:(workload[a-z_]*|read_process|jvm_attach|twins)\.o:/)'
}

# Constant tables of pointers lie in .data.rel.ro, which is read-only once relocated.
# AddressSanitizer adds a marker of its own for each global, even a constant one.
mutable_globals() {
	nm -A --format=sysv "$1" | awk -F '|' '
		$7 ~ /^(\.t?(data|bss)|\*COM\*)/ && $7 !~ /^\.data\.rel\.ro/ && $4 ~ /OBJECT|TLS/ &&
			$1 !~ /:__odr_asan/ { print $1 }'
}

# cpu_conditionals CHECKOUT: where code outside lib/arch asks which CPU it is, or is dealing with.
cpu_conditionals() {
	(cd "$1" && find src lib include -name '*.[ch]' ! -path 'lib/arch/*' -exec awk '
		/__(x86_64|i386|aarch64|arm)__|(^|[^A-Z_])(EM|R)_(X86_64|386|AARCH64|ARM)/ ||
		/"(x86|x86_64|i[36]86|86|aarch64|arm64)"/ { print FILENAME ":" FNR ": " $0 }' {} +)
}

@test "only lib/arch tells one CPU from another" {
	found=$(cpu_conditionals "$ROOT")
	assert_empty "$found"
}

@test "the check of CPU conditionals finds each kind" {
	mkdir -p src lib/arch include
	printf '%s\n' '#ifdef __aarch64__' 'if (machine == EM_X86_64)' 'strcmp(arch, "arm64")' '/* x86 */' |
		tee lib/arch/own.c >src/stray.c
	run -0 cpu_conditionals .
	assert_equal "$(cut -d : -f 1,2 <<<"$output" | xargs)" 'src/stray.c:1 src/stray.c:2 src/stray.c:3'
}

@test "a module includes only the modules before it, through their interfaces" {
	assert_empty "$(misdirected_includes "$ROOT")"
}

@test "a folder of src/ includes only those below it, and no command includes another" {
	run -0 program_includes "$ROOT"
	assert_matches "$output" 'cmd/report/command.c [0-9]+ tui/report.h'
	run -0 layer_breaches "$ROOT"
	assert_empty "$output"
}

@test "src/ has no include cycle" {
	run -0 include_cycles "$ROOT"
	assert_empty "$output"
}

@test "the check of layers finds each kind of breach" {
	mkdir -p src/{view,stray,cmd/{one,two,half}}
	touch src/cmd/two/command.c
	printf '#include "%s"\n' cli/input.h xperf/base/io.h tui/screen.h ../tui/screen.h >src/view/up.c
	printf '#include "%s"\n' cmd/one/own.h view/up.h cmd/two/own.h >src/cmd/one/command.c
	run -0 layer_breaches .
	assert_contains "$output" "view/up.c:3: tui/screen.h is in a higher layer"
	assert_contains "$output" "view/up.c:4: ../tui/screen.h is not named from src/"
	assert_contains "$output" "cmd/one/command.c:3: cmd/two/own.h belongs to another command"
	assert_contains "$output" "stray has no place"
	assert_contains "$output" "cmd/half is not the folder of a command"
	assert_equal "${#lines[@]}" 5
}

@test "the check of cycles finds them among headers and among folders" {
	mkdir -p src/{view,export/html}
	echo '#include "view/b.h"' >src/view/a.h
	echo '#include "export/html/page.h"' >src/export/html.c
	run -0 include_cycles .
	assert_empty "$output"
	echo '#include "view/a.h"' >src/view/b.h
	echo '#include "export/formats.h"' >src/export/html/page.c
	run -0 include_cycles .
	assert_contains "$output" view/a.h
	assert_contains "$output" export/html/
}

@test "the library neither prints nor exits" {
	calls=$(forbidden_calls "$BUILD/libxperf.a")
	[[ -s $BUILD/libxperf.a ]]
	assert_empty "$calls"
}

@test "the library has no mutable globals" {
	globals=$(mutable_globals "$BUILD/libxperf.a")
	[[ -s $BUILD/libxperf.a ]]
	assert_empty "$globals"
}

@test "the check of includes finds each kind of breach" {
	mkdir -p lib/{base,data,stray} include
	printf '#include "%s"\n' xperf/base/io.h xperf/data/reader.h >lib/base/up.c
	printf '#include "%s"\n' own.h ../base/private.h >lib/data/private.c
	echo >lib/stray/new.c
	run -0 misdirected_includes .
	assert_contains "$output" lib/base/up.c:2:
	assert_contains "$output" lib/data/private.c:2:
	assert_contains "$output" "module stray"
	assert_equal "${#lines[@]}" 3
}

@test "the checks of the library find each kind of breach" {
	cc -O2 -c -xc - -o bad.o <<-'END'
		#include <stdio.h>
		#include <stdlib.h>
		const char *const names[] = { "a", "b" };
		static int calls;
		void f(int i) { fprintf(stderr, "%s%d", names[i], calls++); exit(1); }
	END
	run -0 forbidden_calls bad.o
	assert_contains "$output" stderr
	assert_contains "$output" exit
	assert_matches "$(mutable_globals bad.o)" '^bad.o:calls *$'
}

# absent_paths CHECKOUT PAGE: the source files and folders that the page names and the checkout lacks.
# shellcheck disable=SC2016 # the backticks are Markdown
absent_paths() {
	local path
	for path in $(matching -oE '`[a-z_]+/[a-z_/.]*`' "$2" | tr -d '`'); do
		[[ -e $1/$path || -e $1/include/xperf/$path ]] || echo "$path"
	done
}

# shellcheck disable=SC2016
@test "every path that architecture.md names exists" {
	echo '`data/stream.h` `src/live/` `lib/gone.c`' >page
	assert_equal "$(absent_paths "$ROOT" page)" lib/gone.c
	assert_empty "$(absent_paths "$ROOT" "$ROOT/Documentation/architecture.md")"
}
