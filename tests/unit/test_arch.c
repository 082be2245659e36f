#include "support/unit.h"

#include <elf.h>
#include <sys/utsname.h>

#include "xperf/arch/arch.h"

TEST(each_way_of_naming_an_architecture_finds_the_same)
{
	struct utsname host;

	assert_int_equal(uname(&host), 0);
	assert_ptr_equal(xp_arch_of_uname(host.machine), xp_arch_host());
	assert_ptr_equal(xp_arch_of_uname("x86_64"), xp_arch_of_elf(EM_X86_64));
	assert_ptr_equal(xp_arch_of_uname("i686"), xp_arch_of_elf(EM_386));
	assert_ptr_equal(xp_arch_of_uname("aarch64"), xp_arch_of_elf(EM_AARCH64));
	assert_ptr_equal(xp_arch_of_uname("arm64"), xp_arch_of_elf(EM_AARCH64));
	assert_ptr_equal(xp_arch_of_uname("armv7l"), xp_arch_of_elf(EM_ARM));
	assert_ptr_equal(xp_arch_of_cpuid("GenuineIntel-6-8F"), xp_arch_of_elf(EM_X86_64));
	assert_ptr_equal(xp_arch_of_cpuid("0x00000000410fd0c0"), xp_arch_of_elf(EM_AARCH64));
	assert_null(xp_arch_of_uname("riscv64")->registers);
	assert_null(xp_arch_of_elf(EM_S390)->plt.find_stubs);
}

TEST(registers_have_perfs_names)
{
	static const struct {
		const char *machine;
		unsigned int bit;
		const char *name;
	} cases[] = {
		{ "x86_64", 9, "FLAGS" }, { "x86_64", 23, "R15" },    { "x86_64", 34, "XMM1" },
		{ "i686", 0, "AX" },	  { "aarch64", 29, "x29" },   { "aarch64", 30, "lr" },
		{ "aarch64", 32, "pc" },  { "aarch64", 46, "reg46" }, { "", 3, "reg3" },
	};

	for (size_t i = 0; i < XP_ARRAY_SIZE(cases); i++) {
		const struct xp_register_name name =
			xp_arch_register_name(xp_arch_of_uname(cases[i].machine), cases[i].bit);

		assert_string_equal(name.text, cases[i].name);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_way_of_naming_an_architecture_finds_the_same),
		cmocka_unit_test(registers_have_perfs_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
