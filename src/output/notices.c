#include "output/notices.h"

#include <ctype.h>

#include "xperf/base/buf.h"
#include "xperf/base/text.h"

enum {
	LEAST_MERGED = 3, /* two read better apart */
	LEAST_SHARED_WORDS = 3,
	SUBJECTS_WIDTH = 40, /* once their list is so long, no more are named */
};

/* Some words of a notice. */
struct span {
	size_t first, count;
};

struct difference {
	struct span subject; /* in the later notice; empty if no one thing stands out */
	bool has_more;	     /* it also differs elsewhere, in figures or paths */
};

struct group {
	const char *text;
	struct xp_strings words;
	struct xp_strings subjects;
	size_t others, subjects_width;
	bool has_more_subjects, hides_something;
};

static bool kept_apart;

void xp_notices_keep_apart(void)
{
	kept_apart = true;
}

static bool is_figure(const char *word)
{
	return isdigit((uint8_t)word[*word == '(']);
}

static bool is_path(const char *word)
{
	return strchr(word, '/');
}

/* Whether one of the words before that place ends with the mark. */
static bool follows(const struct xp_strings *words, size_t at, const char *mark)
{
	for (size_t i = 0; i < at; i++)
		if (xp_has_suffix(words->items[i], mark))
			return true;
	return false;
}

/* A remedy follows a semicolon, and with another figure it is another remedy. */
static bool are_alike(const char *one, const struct xp_strings *words, size_t at)
{
	const char *other = words->items[at];

	return !strcmp(one, other) || (is_path(one) && is_path(other)) ||
	       (is_figure(one) && is_figure(other) && !follows(words, at, ";"));
}

/*
 * Whether the words are a name, and no cause or remedy. Only a name in brackets or quotes has
 * blanks. After a colon comes a cause, which may be about a name but does not end with it.
 */
static bool is_one_subject(const struct xp_strings *words, struct span span)
{
	const size_t end = span.first + span.count;
	bool is_enclosed = false;

	if (!span.count || span.count > words->count - span.count || follows(words, end - 1, ";"))
		return false;
	if (follows(words, end - 1, ":"))
		return span.count == 1 && end < words->count &&
		       !xp_has_suffix(words->items[span.first], ";");
	for (size_t i = span.first; i < end; i++)
		is_enclosed |= strpbrk(words->items[i], "()<>[]'") != NULL;
	return span.count == 1 || is_enclosed;
}

/* Like notices differ only in figures, in paths, and in one name, which may have blanks. */
static bool compare(const struct xp_strings *first, const struct xp_strings *later,
		    struct difference *out)
{
	const size_t shorter = XP_MIN(first->count, later->count);
	size_t head = 0, tail = 0, differing = 0;

	while (head < shorter && are_alike(first->items[head], later, head))
		head++;
	while (head + tail < shorter &&
	       are_alike(first->items[first->count - 1 - tail], later, later->count - 1 - tail))
		tail++;
	const struct span former = { head, first->count - head - tail };
	struct span subject = { head, later->count - head - tail };

	if (head + tail < LEAST_SHARED_WORDS)
		return false;
	if ((former.count || subject.count) &&
	    !(is_one_subject(first, former) && is_one_subject(later, subject)))
		return false;

	size_t figure = 0;

	for (size_t i = 0; i < head + tail; i++) {
		const size_t at = i < head ? i : later->count - (head + tail - i);

		if (!strcmp(later->items[at], first->items[i < head ? i : i + former.count]))
			continue;
		if (!subject.count && is_path(later->items[at])) {
			subject = (struct span){ at, 1 };
		} else {
			figure = at;
			differing++;
		}
	}
	/* As the number of a CPU or a process is. */
	if (!subject.count && differing == 1)
		*out = (struct difference){ { figure, 1 }, false };
	else
		*out = (struct difference){ subject, differing };
	return true;
}

static char *subject_text(const struct xp_strings *words, struct span span)
{
	struct xp_buf text = { 0 };

	for (size_t i = 0; i < span.count; i++)
		xp_buf_printf(&text, "%s%s", i ? " " : "", words->items[span.first + i]);
	if (text.size && strchr(",;:", text.data[text.size - 1]))
		xp_buf_resize(&text, text.size - 1);
	return xp_buf_take(&text);
}

static void add_subject(struct group *group, char *taken)
{
	XP_AUTO_FREE char *subject = taken;

	if (xp_strings_contain(&group->subjects, subject))
		return;
	group->has_more_subjects = group->subjects_width >= SUBJECTS_WIDTH;
	if (group->has_more_subjects)
		return;
	group->subjects_width += strlen(subject) + strlen(", ");
	xp_vec_push(&group->subjects, XP_TAKE(subject));
}

static bool join(struct group *group, const struct xp_strings *words)
{
	struct difference difference;

	if (kept_apart || !compare(&group->words, words, &difference))
		return false;
	group->others++;
	if (difference.subject.count)
		add_subject(group, subject_text(words, difference.subject));
	group->hides_something |= difference.has_more || group->subjects.count < group->others;
	return true;
}

static char *merged_line(const struct group *group)
{
	struct xp_buf line = { 0 };

	xp_buf_printf(&line, "%s (and %zu more like this", group->text, group->others);
	for (size_t i = 0; i < group->subjects.count; i++)
		xp_buf_printf(&line, "%s%s", i ? ", " : ": ", group->subjects.items[i]);
	if (group->has_more_subjects)
		xp_buf_puts(&line, ", ...");
	if (group->hides_something)
		xp_buf_puts(&line, "; 'xperf --all-notices COMMAND' shows each");
	xp_buf_puts(&line, ")");
	return xp_buf_take(&line);
}

void xp_notices_merge(const struct xp_notices *notices, size_t first, struct xp_strings *lines)
{
	XP_AUTO_VEC XP_VEC(struct group) groups = { 0 };
	/* For each notice, the group that it is in. */
	XP_AUTO_VEC XP_VEC(size_t) places = { 0 };

	for (size_t i = first; i < notices->texts.count; i++) {
		struct group own = { .text = notices->texts.items[i] };
		size_t place = 0;

		xp_strings_split(&own.words, own.text, ' ');
		while (place < groups.count && !join(&groups.items[place], &own.words))
			place++;
		if (place == groups.count)
			xp_vec_push(&groups, own);
		else
			xp_strings_deinit(&own.words);
		xp_vec_push(&places, place);
	}
	for (size_t i = 0; i < places.count; i++) {
		const struct group *group = &groups.items[places.items[i]];
		const char *text = notices->texts.items[first + i];

		if (1 + group->others < LEAST_MERGED)
			xp_vec_push(lines, xp_strdup(text));
		else if (text == group->text)
			xp_vec_push(lines, merged_line(group));
	}
	XP_VEC_FOREACH(group, &groups) {
		xp_strings_deinit(&group->words);
		xp_strings_deinit(&group->subjects);
	}
}
