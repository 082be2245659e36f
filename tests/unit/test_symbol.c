#include "support/unit.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/auxv.h>

#include "symbol/binary.h"
#include "symbol/demangle.h"
#include "symbol/table.h"
#include "xperf/base/io.h"
#include "xperf/symbol/kernel.h"

static int create(void **state)
{
	return !xp_succeeded(xp_symbolizer_create(&(struct xp_symbolizer_options){ 0 },
						  (struct xp_symbolizer **)state));
}

static int destroy(void **state)
{
	xp_symbolizer_destroy(*state);
	return 0;
}

static const char *name_at(struct xp_binary *binary, uint64_t offset)
{
	const struct xp_symbol *symbol = xp_binary_symbol(binary, offset);

	return symbol ? xp_binary_symbol_name(binary, symbol) : "?";
}

TEST(one_object_per_binary)
{
	struct xp_binary_identity identity = { .path = "/a", .inode = 1, .pid = 1 };
	struct xp_binary *first = xp_symbolizer_binary(*state, &identity);

	identity.pid = 2;
	identity.start = 0x1000;
	assert_ptr_equal(xp_symbolizer_binary(*state, &identity), first);
	identity.inode = 2;
	assert_ptr_not_equal(xp_symbolizer_binary(*state, &identity), first);

	identity.build_id = xp_build_id_from_bytes("id", 2);
	first = xp_symbolizer_binary(*state, &identity);
	identity.inode = 3;
	assert_ptr_equal(xp_symbolizer_binary(*state, &identity), first);
	assert_string_equal(xp_binary_identity(first)->path, "/a");
}

TEST(padded_build_ids_are_equal)
{
	const struct xp_build_id brief = xp_build_id_from_bytes("ab", 2), none = { 0 };
	const struct xp_build_id padded = xp_build_id_from_bytes("ab\0\0", 4);
	const struct xp_build_id longer = xp_build_id_from_bytes("abc", 3);

	assert_true(xp_build_id_equal(&brief, &padded));
	assert_false(xp_build_id_equal(&brief, &longer));
	assert_false(xp_build_id_equal(&brief, &none));
	assert_string_equal(xp_build_id_format(&longer).text, "616263");
}

TEST(demangles_cxx_and_both_rust_schemes)
{
	static const char *const cases[][2] = {
		{ "_ZNSt6vectorIiSaIiEE9push_backERKi",
		  "std::vector<int, std::allocator<int> >::push_back" },
		{ "_ZN1a1bEv@plt", "a::b@plt" },
		{ "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE",
		  "core::ptr::drop_in_place<u8>" },
		{ "_ZN4demo4work17h0123456789abcdefE.llvm.123", "demo::work" },
		{ "_RNvCs15kBYyAo9fc_7mycrate7example", "mycrate::example" },
		{ "_Zonk", "" },
		{ "main", "" },
	};

	for (size_t i = 0; i < XP_ARRAY_SIZE(cases); i++) {
		XP_AUTO_FREE char *plain = xp_demangle(cases[i][0]);

		assert_string_equal(plain ? plain : "", cases[i][1]);
	}
}

enum {
	SLOTS = 300
};

/* Each slot starts after the one before, and a tenth of them reach over the next few. */
static void expect_plain_search(const uint64_t starts[static SLOTS + 1], uint64_t *seed)
{
	struct xp_candidates candidates = { 0 };
	struct xp_symbol_table table = { 0 };
	uint64_t sizes[SLOTS];

	for (uint64_t i = 0; i < SLOTS; i++) {
		const uint64_t slot = i * 7 % SLOTS;
		const uint64_t room = starts[XP_MIN(slot + (i % 10 ? 1 : 6), SLOTS)] - starts[slot];

		sizes[slot] = test_random(seed) % room + 1;
		xp_vec_push(&candidates,
			    { .start = starts[slot], .size = sizes[slot], .name = "f" });
	}
	xp_symbol_table_build(&table, &candidates);
	for (size_t round = 0; round < 5000; round++) {
		const uint64_t *near = &starts[round % SLOTS];
		const uint64_t address =
			near[0] + (round < 2 * (size_t)SLOTS
					   ? 0 - round / SLOTS
					   : test_random(seed) % (near[1] - near[0]));
		const struct xp_symbol *found = xp_symbol_table_find(&table, address);
		uint64_t expected = UINT64_MAX;

		for (uint64_t slot = 0; slot < SLOTS; slot++)
			if (address - starts[slot] < sizes[slot])
				expected = starts[slot];
		assert_int_equal(found ? found->start : UINT64_MAX, expected);
	}
	xp_symbol_table_deinit(&table);
}

TEST(a_table_agrees_with_a_plain_search)
{
	uint64_t starts[SLOTS + 1] = { 0x1000 }, seed = 1;

	/* From a symbol at every byte to clusters that are spread over most of the addresses. */
	for (uint64_t widest = 1; widest <= 57; widest += 7) {
		for (size_t slot = 1; slot <= SLOTS; slot++)
			starts[slot] =
				starts[slot - 1] + (UINT64_C(1) << test_random(&seed) % widest);
		expect_plain_search(starts, &seed);
	}
}

TEST(the_latest_supplied_symbol_wins)
{
	struct xp_binary *jit = xp_symbolizer_binary(
		*state, &(struct xp_binary_identity){ .kind = XP_BINARY_ANONYMOUS });
	char expected[1100][16], name[16];
	uint64_t seed = 2;

	for (size_t at = 0; at < XP_ARRAY_SIZE(expected); at++)
		strcpy(expected[at], "?");
	for (int i = 0; i < 300; i++) {
		const uint64_t start = test_random(&seed) % 1000, size = test_random(&seed) % 20;

		snprintf(name, sizeof(name), "f%d", i);
		xp_binary_supply(jit, start, size, name);
		for (uint64_t at = start; at < start + size; at++)
			memcpy(expected[at], name, sizeof(name));
		for (size_t at = i % 7; at < XP_ARRAY_SIZE(expected); at += 7)
			assert_string_equal(name_at(jit, at), expected[at]);
	}
}

TEST(this_program_is_named_while_many_load)
{
	static int variable[4];
	XP_AUTO_BUF struct xp_buf path = { 0 };
	struct xp_binary *binaries[12];
	uint64_t offset, bias;

	assert_ok(xp_function_offset("/proc/self/exe", "xp_now_ns", &offset));
	for (size_t i = 0; i < XP_ARRAY_SIZE(binaries); i++) {
		xp_buf_puts(&path, i ? "/../self" : "/proc/self");
		XP_AUTO_FREE char *exe = xp_format("%s/exe", path.data);
		const struct xp_binary_identity identity = { .path = exe,
							     .recorded_ns = UINT64_MAX };

		binaries[i] = xp_symbolizer_binary(*state, &identity);
		xp_binary_preload(binaries[i]);
	}
	for (size_t i = 0; i < XP_ARRAY_SIZE(binaries); i++)
		assert_string_equal(name_at(binaries[i], offset), "xp_now_ns");
	assert_true(xp_binary_load_bias(binaries[0], (uintptr_t)xp_now_ns, offset, &bias));
	assert_non_null(strstr(
		xp_binary_variable(binaries[0], (uintptr_t)&variable[3] - bias)->linkage_name,
		"variable"));
}

TEST(binaries_are_closed_and_forgotten_while_others_load)
{
	struct xp_binary_identity identity = { .path = "/proc/self/exe",
					       .recorded_ns = UINT64_MAX };
	struct xp_binary *kept[8];
	uint64_t offset;

	((struct xp_symbolizer *)*state)->open_files.limit = 2;
	assert_ok(xp_function_offset(identity.path, "xp_now_ns", &offset));
	for (size_t i = 0; i < XP_ARRAY_SIZE(kept); i++) {
		identity.scope++;
		kept[i] = xp_symbolizer_binary(*state, &identity);
		xp_binary_preload_source(kept[i], offset);
		identity.scope++;
		struct xp_binary *dropped = xp_symbolizer_binary(*state, &identity);

		xp_binary_preload_source(dropped, offset);
		xp_binary_release(dropped);
	}
	for (size_t i = 0; i < XP_ARRAY_SIZE(kept); i++) {
		while (!xp_binary_await(kept[i], true, 0))
			xp_symbolizer_forget(*state);
		assert_string_equal(name_at(kept[i], offset), "xp_now_ns");
	}
	while (((struct xp_symbolizer *)*state)->binaries.count > XP_ARRAY_SIZE(kept))
		xp_symbolizer_forget(*state);
}

TEST(the_vdso_is_named_only_if_it_is_this_one)
{
	struct xp_binary_identity identity = { .kind = XP_BINARY_VDSO,
					       .build_id = xp_build_id_of_vdso(false) };
	void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);

	if (!vdso || !identity.build_id.size)
		skip();
	const void *x86 = dlsym(vdso, "__vdso_clock_getres");
	const uint64_t offset =
		(uintptr_t)(x86 ? x86 : dlvsym(vdso, "__kernel_clock_getres", "LINUX_2.6.39")) -
		getauxval(AT_SYSINFO_EHDR);

	assert_non_null(
		strstr(name_at(xp_symbolizer_binary(*state, &identity), offset), "clock_getres"));
	identity.build_id.bytes[0] ^= 1;
	assert_int_equal(xp_binary_status(xp_symbolizer_binary(*state, &identity)),
			 XP_BINARY_CHANGED);
}

static uint64_t kernel_address(const char *wanted)
{
	FILE *file = fopen("/proc/kallsyms", "r");
	char address[32] = "0", name[1024];
	bool found = false;

	assert_non_null(file);
	while (!found && fscanf(file, "%31s %*c %1023s%*[^\n]", address, name) == 2)
		found = strcmp(name, wanted) == 0;
	fclose(file);
	assert_true(found);
	return strtoull(address, NULL, 16);
}

TEST(the_running_kernel_is_named_after_a_reboot_moved_it)
{
	const uint64_t moved = 0x600000, schedule = kernel_address("schedule");
	struct xp_binary_identity identity = { .kind = XP_BINARY_KERNEL,
					       .build_id = xp_build_id_of_kernel() };
	struct xp_kernel_text text;

	if (!identity.build_id.size)
		skip();
	if (!schedule) {
		assert_fails(xp_kernel_text_read(&text), "kptr_restrict");
		assert_int_equal(xp_binary_status(xp_symbolizer_binary(*state, &identity)),
				 XP_BINARY_RESTRICTED);
		return;
	}
	assert_ok(xp_kernel_text_read(&text));
	assert_int_equal(text.start, kernel_address(text.reference));
	assert_true(text.end >= kernel_address("_etext"));
	identity.reference = text.reference;
	identity.reference_address = text.start + moved;
	assert_string_equal(name_at(xp_symbolizer_binary(*state, &identity), schedule + moved),
			    "schedule");
	identity.build_id.bytes[0] ^= 1;
	assert_int_equal(xp_binary_status(xp_symbolizer_binary(*state, &identity)),
			 XP_BINARY_CHANGED);
}

#define WITH_SYMBOLIZER(test) cmocka_unit_test_setup_teardown(test, create, destroy)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_SYMBOLIZER(one_object_per_binary),
		cmocka_unit_test(padded_build_ids_are_equal),
		cmocka_unit_test(demangles_cxx_and_both_rust_schemes),
		cmocka_unit_test(a_table_agrees_with_a_plain_search),
		WITH_SYMBOLIZER(the_latest_supplied_symbol_wins),
		WITH_SYMBOLIZER(this_program_is_named_while_many_load),
		WITH_SYMBOLIZER(binaries_are_closed_and_forgotten_while_others_load),
		WITH_SYMBOLIZER(the_vdso_is_named_only_if_it_is_this_one),
		WITH_SYMBOLIZER(the_running_kernel_is_named_after_a_reboot_moved_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
