#include "support/unit.h"

#include "output/notices.h"
#include "xperf/base/buf.h"

#define SHOWS_EACH "; 'xperf --all-notices COMMAND' shows each)"

/* Both texts have a notice on each line. */
static void assert_merged(const char *given, const char *expected)
{
	XP_AUTO(xp_notices_deinit) struct xp_notices notices = { 0 };
	XP_AUTO_STRINGS struct xp_strings lines = { 0 };
	XP_AUTO_BUF struct xp_buf joined = { 0 };

	xp_strings_split(&notices.texts, given, '\n');
	xp_notices_merge(&notices, 0, &lines);
	XP_VEC_FOREACH(line, &lines)
		xp_buf_printf(&joined, "%s%s", joined.size ? "\n" : "", *line);
	assert_string_equal(xp_buf_text(&joined), expected ?: given);
}

TEST(three_like_notices_merge_in_the_place_of_the_first)
{
	assert_merged("a is left out: no such file\nthe recording has no samples\n"
		      "b is left out: no such file\nf(int, char) is left out: no such file",
		      "a is left out: no such file (and 2 more like this: b, f(int, char))\n"
		      "the recording has no samples");
}

TEST(two_like_notices_stay_apart_and_in_order)
{
	assert_merged("a was not counted\nsomething else\nb was not counted", NULL);
}

TEST(other_causes_and_remedies_stay_apart)
{
	assert_merged("no names for the samples: a is stripped; install its package\n"
		      "no names for the samples: b is missing; copy it here\n"
		      "no names for the samples: c has changed; build it again",
		      NULL);
	assert_merged("x has no value: it is zero\ny has no value: it is slow\n"
		      "z has no value: it is gone",
		      NULL);
	assert_merged("the path is whole\nthe path is not whole\nthe path is not quite whole",
		      NULL);
}

#define CUT "% of the stacks lack their outer frames and start at [cut]: "

TEST(a_long_common_start_does_not_make_causes_alike)
{
	assert_merged("60" CUT "the recording does not say why\n"
		      "30" CUT "they have more than the 2048 frames that are unwound\n"
		      "10" CUT "xperf cannot unwind programs of that architecture",
		      NULL);
	assert_merged("1" CUT "the hardware keeps few calls; unwind\n"
		      "2" CUT "the kernel stopped; unwind\n"
		      "3" CUT "code keeps no frame pointer; unwind",
		      NULL);
	assert_merged("a has no value: it is zero\na has no value: it is slow\n"
		      "a has no value: it is gone",
		      NULL);
}

TEST(a_word_or_figure_of_a_remedy_keeps_them_apart)
{
	assert_merged("some were lost; use -a now\nsome were lost; use -G now\n"
		      "some were lost; use -C now",
		      NULL);
	assert_merged("a lost some; raise -m to 2M\nb lost some; raise -m to 8M\n"
		      "c lost some; raise -m to 4M",
		      NULL);
}

TEST(a_name_may_follow_a_preface)
{
	assert_merged("while recording: a is slow\nwhile recording: b is slow\n"
		      "while recording: c is slow",
		      "while recording: a is slow (and 2 more like this: b, c)");
}

TEST(figures_that_are_left_out_can_be_seen)
{
	assert_merged("a missed 3 of its polls\nb missed 4 of its polls\nc missed 3 of its polls",
		      "a missed 3 of its polls (and 2 more like this: b, c" SHOWS_EACH);
	assert_merged("CPU 1 came online\nCPU 2 came online\nCPU 3 came online",
		      "CPU 1 came online (and 2 more like this: 2, 3)");
	assert_merged("lost 1 of 2\nlost 3 of 4\nlost 5 of 6",
		      "lost 1 of 2 (and 2 more like this" SHOWS_EACH);
}

TEST(a_path_may_stand_in_several_places)
{
	assert_merged(
		"/a is gone; copy /a here\n/b is gone; copy /b here\n/c is gone; copy /c here",
		"/a is gone; copy /a here (and 2 more like this: /b, /c" SHOWS_EACH);
}

TEST(empty_words_are_harmless)
{
	assert_merged("a b c x d\na b c  d\na b c y d\n",
		      "a b c x d (and 2 more like this: , y)\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(three_like_notices_merge_in_the_place_of_the_first),
		cmocka_unit_test(two_like_notices_stay_apart_and_in_order),
		cmocka_unit_test(other_causes_and_remedies_stay_apart),
		cmocka_unit_test(a_long_common_start_does_not_make_causes_alike),
		cmocka_unit_test(a_word_or_figure_of_a_remedy_keeps_them_apart),
		cmocka_unit_test(a_name_may_follow_a_preface),
		cmocka_unit_test(figures_that_are_left_out_can_be_seen),
		cmocka_unit_test(a_path_may_stand_in_several_places),
		cmocka_unit_test(empty_words_are_harmless),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
