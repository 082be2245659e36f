# For tests of names: programs to build, and binutils as the oracle.

build_id() {
	readelf -n "$1" 2>/dev/null | awk '/Build ID/ { print $3 }'
}

# link_address FILE SYMBOL
link_address() {
	nm "$1" | awk -v name="$2" '$3 == name { print "0x" $1; exit }'
}

# file_offset FILE LINK_ADDRESS
file_offset() {
	local type offset address size
	while read -r type offset address _ size _; do
		if [[ $type == LOAD ]] && (($2 >= address && $2 < address + size)); then
			echo $(($2 - address + offset))
			return
		fi
	done < <(readelf -lW "$1")
	fail "$2 is not in $1"
}

# offset_of FILE SYMBOL
offset_of() {
	file_offset "$1" "$(link_address "$1" "$2")"
}

symbolize() {
	{ "$TOOLS/symbolize" "$@" || echo "failed"; } | paste -sd '|'
}

# names [NAME=VALUE...] FILE OFFSET...: as if the file had been recorded just now.
names() {
	symbolize "time=$(date +%s%N)" "$@"
}

# build_program OUTPUT [COMPILER_OPTION...]: `marker` is in leaf, inlined into middle and hidden.
build_program() {
	cat >program.c <<-'END'
		#include <stdio.h>
		#include <unistd.h>
		int table[100];
		static inline __attribute__((always_inline)) void leaf(void)
		{ __asm__ volatile("marker: nop"); }
		static inline __attribute__((always_inline)) void middle(void)
		{ leaf(); }
		static __attribute__((noinline)) void hidden(void)
		{ middle(); }
		int main(int argc, char **argv)
		{
			hidden();
			puts(argv[0]);
			fflush(stdout);
			return argc > 1 ? pause() : table[argc];
		}
	END
	"${COMPILER:-gcc}" -O1 -g -Wl,--build-id program.c -o "$@"
}

# shellcheck disable=SC2034
MARKER_FRAMES='leaf@program.c:5 middle@program.c:7 hidden@program.c:9'

# Leaves a stripped `program` and its program.debug, and sets id and marker.
# shellcheck disable=SC2034
build_stripped() {
	build_program program "$@"
	id=$(build_id program)
	marker=$(offset_of program marker)
	objcopy --only-keep-debug program program.debug
	strip program
}

require_32_bit() {
	{ gcc -m32 -xc - -o is-32-bit <<<'int main(void) { return 0; }' && ./is-32-bit; } 2>/dev/null ||
		skip "32-bit programs cannot be built or run"
}

# damage_sections FILE none|beyond|garbage|zeros|nameless: in ways that leave it running.
damage_sections() {
	python3 - "$@" <<-'END'
		import random, struct, sys
		path, how = sys.argv[1:]
		data = bytearray(open(path, "rb").read())
		form, place, counts = ("<Q", 40, 58) if data[4] == 2 else ("<I", 32, 46)
		start, = struct.unpack_from(form, data, place)
		size = len(data) - start
		if how == "none":
		    struct.pack_into(form, data, place, 0)
		    struct.pack_into("<3H", data, counts, 0, 0, 0)
		    del data[start:]
		elif how == "beyond":
		    struct.pack_into(form, data, place, 0x7ffffff0)
		elif how == "nameless":
		    struct.pack_into("<H", data, counts + 4, 999)
		else:
		    data[start:] = bytes(size) if how == "zeros" else random.Random(1).randbytes(size)
		open(path, "wb").write(data)
	END
}
