#!/usr/bin/env bats
# The rules of Documentation/architecture.md that a program can check.

load ../cli/common

# A module includes only modules before it.
MODULES=(base arch system formula symbol unwind event count metric data profile capture record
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

# Names that print, exit or handle signals. The child that becomes the workload may call _exit.
forbidden_calls() {
	nm -A --undefined-only "$1" | awk '
		$NF ~ /^(__)?(v?printf|puts|putchar|perror|psignal|stdout|stderr)(_chk)?$/ ||
		$NF ~ /^(exit|quick_exit|v?(err|warn)x?|error|error_at_line|setlocale)$/ ||
		($NF ~ /^_[eE]xit$/ && $1 !~ /:workload[a-z_]*\.o:/)'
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
	assert_equal "$found" ""
}

@test "the check of CPU conditionals finds each kind" {
	mkdir -p src lib/arch include
	printf '%s\n' '#ifdef __aarch64__' 'if (machine == EM_X86_64)' 'strcmp(arch, "arm64")' '/* x86 */' |
		tee lib/arch/own.c >src/stray.c
	run -0 cpu_conditionals .
	assert_equal "$(cut -d : -f 1,2 <<<"$output" | xargs)" 'src/stray.c:1 src/stray.c:2 src/stray.c:3'
}

@test "a module includes only the modules before it, through their interfaces" {
	assert_equal "$(misdirected_includes "$ROOT")" ""
}

@test "the library neither prints nor exits" {
	calls=$(forbidden_calls "$BUILD/libxperf.a")
	[[ -s $BUILD/libxperf.a ]]
	assert_equal "$calls" ""
}

@test "the library has no mutable globals" {
	globals=$(mutable_globals "$BUILD/libxperf.a")
	[[ -s $BUILD/libxperf.a ]]
	assert_equal "$globals" ""
}

@test "the check of includes finds each kind of breach" {
	mkdir -p lib/{base,data,stray} include
	printf '#include "%s"\n' xperf/base/io.h xperf/data/reader.h >lib/base/up.c
	printf '#include "%s"\n' own.h ../base/private.h >lib/data/private.c
	echo >lib/stray/new.c
	run misdirected_includes .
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
	run forbidden_calls bad.o
	assert_contains "$output" stderr
	assert_contains "$output" exit
	assert_matches "$(mutable_globals bad.o)" '^bad.o:calls *$'
}
