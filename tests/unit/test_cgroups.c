#include "support/unit.h"

#include <errno.h>
#include <stdio.h>

#include "xperf/base/io.h"
#include "xperf/system/cgroups.h"

#define AUTO_CGROUPS XP_AUTO(xp_cgroups_deinit) struct xp_cgroups

#define CPUSET "cgroup /c/cpuset cgroup rw,cpuset,name=perf_events 0 0\n"
#define UNIFIED "cgroup2 /c/uni\\040fied cgroup2 rw 0 0\n"
#define PERF_EVENT "cgroup /c/perf cgroup rw,net_cls,perf_event 0 0\n"

static void assert_mount(const char *table, const char *mount, int version)
{
	AUTO_CGROUPS cgroups = { 0 };

	assert_ok(xp_cgroups_init_from(test_write_file("mounts", table), &cgroups));
	assert_string_equal(cgroups.mount, mount);
	assert_int_equal(cgroups.version, version);
}

TEST(the_perf_event_controller_wins_over_version_2)
{
	AUTO_CGROUPS cgroups = { 0 };

	assert_mount(CPUSET UNIFIED, "/c/uni fied", 2);
	assert_mount(CPUSET UNIFIED PERF_EVENT, "/c/perf", 1);
	assert_fails(xp_cgroups_init_from(test_write_file("mounts", CPUSET), &cgroups),
		     "mount -t cgroup2");
}

static void make_hierarchy(struct xp_cgroups *cgroups)
{
	XP_AUTO_FREE char *table = xp_format("none %s cgroup2 rw 0 0\n", test_path("tree"));

	test_write_file("tree/web/job10/cgroup.procs", "");
	test_write_file("tree/web/job9/cgroup.procs", "");
	test_write_file("tree/c++/cgroup.procs", "");
	assert_ok(xp_cgroups_init_from(test_write_file("mounts", table), cgroups));
}

TEST(the_tree_is_found_by_path_and_by_id)
{
	static const char *const paths[] = { "/", "/c++", "/web", "/web/job9", "/web/job10" };
	AUTO_CGROUPS cgroups = { 0 };

	make_hierarchy(&cgroups);
	assert_ok(xp_cgroups_read(&cgroups, NULL));
	assert_int_equal(cgroups.tree.count, XP_ARRAY_SIZE(paths));
	for (size_t i = 0; i < XP_ARRAY_SIZE(paths); i++) {
		const struct xp_cgroup *cgroup = &cgroups.tree.items[i];

		assert_string_equal(cgroup->path, paths[i]);
		assert_ptr_equal(xp_cgroups_find_path(&cgroups, paths[i] + 1), cgroup);
	}
	assert_int_equal(cgroups.tree.items[4].parent, 2);
	assert_int_equal(cgroups.tree.items[4].depth, 2);
	assert_ptr_equal(xp_cgroups_find_path(&cgroups, "../../web//./job9/"),
			 &cgroups.tree.items[3]);
	assert_ptr_equal(xp_cgroups_find_path(&cgroups, test_path("tree/web")),
			 &cgroups.tree.items[2]);
	assert_null(xp_cgroups_find_path(&cgroups, "job9"));
}

static struct xp_error *select_into(const char *list, struct xp_buf *joined)
{
	AUTO_CGROUPS cgroups = { 0 };
	XP_AUTO_STRINGS struct xp_strings names = { 0 };

	make_hierarchy(&cgroups);
	XP_TRY(xp_cgroups_select(&cgroups, list, NULL, &names));
	XP_VEC_FOREACH(name, &names)
		xp_buf_printf(joined, "%s;", *name);
	return NULL;
}

static void assert_selects(const char *list, const char *expected)
{
	XP_AUTO_BUF struct xp_buf joined = { 0 };

	assert_ok(select_into(list, &joined));
	assert_string_equal(xp_buf_text(&joined), expected);
}

TEST(names_and_patterns_select_each_cgroup_once)
{
	XP_AUTO_BUF struct xp_buf unused = { 0 };

	assert_selects("/web,,web/,c++", "/web;/;c++;");
	assert_selects("web/job10,^web", "web/job10;web;web/job9;");
	assert_selects(".*", "/;c++;web;web/job9;web/job10;");
	assert_selects("job\\(9\\|8\\)", "web/job9;");
	assert_selects("job(10|8)", "web/job10;");
	assert_selects("job[0-9]{2,3},web", "web/job10;web;");
	assert_fails(select_into("web,job9", &unused), "there is no cgroup 'job9'");
	assert_fails(select_into("^job", &unused), "matches '^job'");
	assert_fails(select_into("job[", &unused), "nor a regular expression");
}

TEST(a_removed_cgroup_keeps_its_name_but_does_not_open)
{
	AUTO_CGROUPS cgroups = { 0 };
	XP_AUTO_CLOSE int fd = -1;

	make_hierarchy(&cgroups);
	assert_ok(xp_cgroups_read(&cgroups, NULL));
	assert_int_equal(rename(test_path("tree/web"), test_path("removed")), 0);

	XP_AUTO_ERROR struct xp_error *error = xp_cgroups_open(&cgroups, "web", &fd);

	assert_int_equal(error ? error->code : 0, ENOENT);
	assert_non_null(xp_cgroups_find_path(&cgroups, "web"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_perf_event_controller_wins_over_version_2),
		cmocka_unit_test(the_tree_is_found_by_path_and_by_id),
		cmocka_unit_test(names_and_patterns_select_each_cgroup_once),
		cmocka_unit_test(a_removed_cgroup_keeps_its_name_but_does_not_open),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
