#include "support/unit.h"

#include "xperf/system/cpus.h"

static void assert_parses(const char *text, const char *expected)
{
	XP_AUTO_VEC struct xp_cpus cpus = { 0 };

	assert_ok(xp_cpus_parse(text, &cpus));

	XP_AUTO_FREE char *formatted = xp_cpus_format(&cpus);

	assert_string_equal(formatted, expected);
}

TEST(lists_are_sorted_and_merged)
{
	assert_parses("", "");
	assert_parses("8,0-3,2-4,8", "0-4,8");
	assert_parses(" 1 , 010 - 11\r\n", "1,10-11");
	assert_parses("65535", "65535");
}

TEST(bad_lists_are_refused)
{
	XP_AUTO_VEC struct xp_cpus cpus = { 0 };

	assert_fails(xp_cpus_parse("3-1", &cpus), "backwards");
	assert_fails(xp_cpus_parse("0,", &cpus), "expected the number");
	assert_fails(xp_cpus_parse("-1", &cpus), "expected the number");
	assert_fails(xp_cpus_parse("0 1", &cpus), "expected a comma");
	assert_fails(xp_cpus_parse("0-99999999999999999999", &cpus), "end at 65535");
}

TEST(any_set_survives_formatting)
{
	uint64_t seed = 1;

	for (int round = 0; round < 200; round++) {
		const uint64_t bits = test_random(&seed);
		XP_AUTO_VEC struct xp_cpus cpus = { 0 };
		XP_AUTO_VEC struct xp_cpus parsed = { 0 };

		for (int bit = 0; bit < 64; bit++)
			if (bits >> bit & 1)
				xp_vec_push(&cpus, round + bit);

		XP_AUTO_FREE char *text = xp_cpus_format(&cpus);

		assert_ok(xp_cpus_parse(text, &parsed));
		assert_int_equal(parsed.count, cpus.count);
		for (int bit = 0; bit < 64; bit++)
			assert_int_equal(xp_cpus_contain(&parsed, round + bit), bits >> bit & 1);
	}
}

static void write_id(int cpu, const char *file, int id)
{
	XP_AUTO_FREE char *path = xp_format("sys/devices/system/cpu/cpu%d/topology/%s", cpu, file);
	XP_AUTO_FREE char *text = xp_format("%d\n", id);

	test_write_file(path, text);
}

TEST(core_ids_repeat_across_sockets)
{
	struct xp_topology topology;

	test_write_file("sys/devices/system/cpu/online", "0-6\n");
	test_write_file("sys/devices/system/node/node0/cpulist", "0-1,4-5\n");
	test_write_file("sys/devices/system/node/node2/cpulist", "2-3,6-7\n");
	test_write_file("sys/devices/system/node/node3/cpulist", "\n");
	for (int cpu = 0; cpu < 7; cpu++) {
		write_id(cpu, "core_id", cpu % 2);
		write_id(cpu, "die_id", -1);
		write_id(cpu, "physical_package_id", cpu / 2 % 2);
	}
	setenv("SYSFS_PATH", test_path("sys"), 1);
	xp_topology_init(&topology);
	assert_int_equal(topology.cores, 4);
	assert_int_equal(topology.dies, 2);
	assert_int_equal(topology.sockets, 2);
	assert_int_equal(topology.nodes, 2);
	assert_true(topology.smt);
	assert_memory_equal(xp_topology_find(&topology, 3),
			    (&(struct xp_cpu_ids){
				    .cpu = 3, .core = 1, .socket = 1, .node = 2, .cluster = -1 }),
			    sizeof(struct xp_cpu_ids));
	assert_null(xp_topology_find(&topology, 7));
	xp_topology_deinit(&topology);
}

TEST(without_topology_each_cpu_is_a_core)
{
	struct xp_topology topology;

	test_write_file("bare/devices/system/cpu/online", "0-2\n");
	setenv("SYSFS_PATH", test_path("bare"), 1);
	xp_topology_init(&topology);
	assert_int_equal(topology.cores, 3);
	assert_false(topology.smt);
	xp_topology_deinit(&topology);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lists_are_sorted_and_merged),
		cmocka_unit_test(bad_lists_are_refused),
		cmocka_unit_test(any_set_survives_formatting),
		cmocka_unit_test(core_ids_repeat_across_sockets),
		cmocka_unit_test(without_topology_each_cpu_is_a_core),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
