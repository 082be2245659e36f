/* The ranges of --time that go by the clock on the wall. */
#include <ctype.h>
#include <time.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/profile/time_ranges.h"

enum {
	MOST_DAYS = 36600, /* a damaged recording may claim to last for ever */
};

/* Since 1970, where other clocks' times may lie before that or beyond 64 bits. */
typedef __int128 wall_ns;

struct moment {
	bool given, dated, zoned;
	struct tm fields;
	uint32_t nanoseconds;
	int zone_seconds; /* east of Greenwich */
};

struct choice {
	wall_ns offset;	     /* of the wall clock from that of the samples */
	wall_ns first, last; /* of the samples */
	struct xp_time_spans *out;
};

bool xp_time_ranges_are_of_day(const char *text)
{
	return strchr(text, ':');
}

static bool take(const char **at, char wanted)
{
	return **at == wanted && ++*at;
}

static bool take_number(const char **at, int least_digits, int most_digits, int max, int *out)
{
	int digits = 0;

	for (*out = 0; digits < most_digits && isdigit((uint8_t) * *at); digits++)
		*out = *out * 10 + *(*at)++ - '0';
	return digits >= least_digits && *out <= max;
}

static bool take_date(const char **at, struct tm *fields)
{
	if (!take_number(at, 4, 4, 9999, &fields->tm_year) || !take(at, '-') ||
	    !take_number(at, 2, 2, 12, &fields->tm_mon) || !take(at, '-') ||
	    !take_number(at, 2, 2, 31, &fields->tm_mday) || !(take(at, 'T') || take(at, ' ')))
		return false;
	fields->tm_year -= 1900;
	fields->tm_mon--;

	struct tm real = *fields;

	timegm(&real);
	return real.tm_mon == fields->tm_mon;
}

static bool take_clock(const char **at, struct moment *moment)
{
	struct tm *fields = &moment->fields;

	if (!take_number(at, 1, 2, 24, &fields->tm_hour) || !take(at, ':') ||
	    !take_number(at, 2, 2, 59, &fields->tm_min))
		return false;
	if (take(at, ':')) {
		if (!take_number(at, 2, 2, 59, &fields->tm_sec))
			return false;
		if (take(at, '.'))
			for (uint32_t unit = XP_NS_PER_SEC / 10; unit && isdigit((uint8_t) * *at);
			     unit /= 10)
				moment->nanoseconds += unit * (uint32_t)(*(*at)++ - '0');
	}
	return fields->tm_hour < 24 || !(fields->tm_min || fields->tm_sec || moment->nanoseconds);
}

static bool take_zone(const char **at, struct moment *moment)
{
	const int sign = take(at, '+') ? 1 : -take(at, '-');
	int hours, minutes;

	moment->zoned = sign || take(at, 'Z');
	if (!sign)
		return true;
	if (!take_number(at, 2, 2, 14, &hours))
		return false;
	/* Or whoever writes 09:00-10:00 for a range would get a zone. */
	if (moment->dated)
		take(at, ':');
	if (!take_number(at, 2, 2, 59, &minutes))
		return false;
	moment->zone_seconds = sign * (hours * 60 + minutes) * 60;
	return true;
}

static bool take_moment(const char **at, struct moment *moment)
{
	moment->given = isdigit((uint8_t) * *at);
	moment->dated = strspn(*at, "0123456789") == strlen("2026");
	return !moment->given || ((!moment->dated || take_date(at, &moment->fields)) &&
				  take_clock(at, moment) && take_zone(at, moment));
}

/* Or "09:30, 09:45" would be two open ranges. */
static bool take_comma(const char **at)
{
	if (!take(at, ','))
		return false;

	const size_t blanks = strspn(*at, " \t");

	if (isdigit((uint8_t)(*at)[blanks]))
		*at += blanks;
	return true;
}

static wall_ns instant_of(const struct moment *moment, struct tm fields)
{
	fields.tm_isdst = -1;

	const time_t second =
		moment->zoned ? timegm(&fields) - moment->zone_seconds : mktime(&fields);

	return (wall_ns)second * XP_NS_PER_SEC + moment->nanoseconds;
}

/* That time of day, so many days after the one that holds the instant. */
static wall_ns on_day(const struct moment *moment, wall_ns instant, int days)
{
	const time_t second = (time_t)(instant / XP_NS_PER_SEC) + moment->zone_seconds;
	struct tm fields = { 0 };

	(moment->zoned ? gmtime_r : localtime_r)(&second, &fields);
	fields.tm_mday += days;
	fields.tm_hour = moment->fields.tm_hour;
	fields.tm_min = moment->fields.tm_min;
	fields.tm_sec = moment->fields.tm_sec;
	return instant_of(moment, fields);
}

/* The first such time from the instant on; with a step of -1, the last one up to it. */
static wall_ns next_from(const struct moment *moment, wall_ns instant, int step)
{
	wall_ns found = 0;

	for (int days = -step; days != 3 * step; days += step)
		if (((found = on_day(moment, instant, days)) - instant) * step >= 0)
			break;
	return found;
}

/* For an open range: the first or last such time among the samples, or else the nearest. */
static wall_ns nearest(const struct moment *moment, const struct choice *choice, int step)
{
	const wall_ns from = step > 0 ? choice->first : choice->last;
	const wall_ns to = step > 0 ? choice->last : choice->first;
	const wall_ns inner = next_from(moment, from, step), outer = next_from(moment, from, -step);

	return (inner - to) * step <= (from - outer) * step ? inner : outer;
}

static void add_span(const struct choice *choice, wall_ns start, wall_ns end)
{
	start = XP_MAX(start - choice->offset, (wall_ns)0);
	end = XP_MIN(end - choice->offset, (wall_ns)UINT64_MAX);
	if (start <= end)
		xp_vec_push(choice->out, { (uint64_t)start, (uint64_t)end });
}

static void add_each_day(const struct choice *choice, const struct moment *start,
			 const struct moment *end)
{
	for (int day = -1; day < MOST_DAYS; day++) {
		const wall_ns from = on_day(start, choice->first, day);
		/* 00:00,24:00 is a whole day, and no instant. */
		const bool is_midnight = end->fields.tm_hour == 24;
		const wall_ns to = next_from(end, from + is_midnight, 1);

		if (from > choice->last)
			break;
		add_span(choice, from, to);
	}
}

static bool add_range(const struct choice *choice, struct moment start, struct moment end)
{
	struct moment *unzoned = start.zoned ? &end : &start;
	const struct moment *zoned = start.zoned ? &start : &end;

	if (!unzoned->zoned) {
		unzoned->zoned = zoned->zoned;
		unzoned->zone_seconds = zoned->zone_seconds;
	}
	if (start.given && end.given && !start.dated && !end.dated) {
		add_each_day(choice, &start, &end);
		return true;
	}

	wall_ns from = 0, to = end.dated ? instant_of(&end, end.fields) : (wall_ns)1 << 100;

	if (start.dated)
		from = instant_of(&start, start.fields);
	else if (start.given)
		from = end.dated ? next_from(&start, to, -1) : nearest(&start, choice, 1);
	if (end.given && !end.dated)
		to = start.dated ? next_from(&end, from, 1) : nearest(&end, choice, -1);
	add_span(choice, from, to);
	return from <= to;
}

struct xp_error *xp_times_of_day_parse(const char *text, struct xp_time_span samples,
				       int64_t wall_offset_ns, struct xp_time_spans *out)
{
	const struct choice choice = { wall_offset_ns, (wall_ns)samples.start + wall_offset_ns,
				       (wall_ns)samples.end + wall_offset_ns, out };

	for (const char *at = text; *(at += strspn(at, " \t"));) {
		struct moment start = { 0 }, end = { 0 };
		const char *range = at;

		if (!take_moment(&at, &start) || (take_comma(&at) && !take_moment(&at, &end)) ||
		    !strchr(" \t", *at) || !(start.given || end.given) ||
		    !add_range(&choice, start, end))
			return xp_error_remedy(xp_error_new("'%.*s' is not a range of times of day",
							    (int)(at + strcspn(at, " \t") - range),
							    range),
					       "write START,END, the earlier first, each like "
					       "09:30, 09:30:15.5 or "
					       "2026-01-14T09:30Z");
	}
	xp_time_spans_merge(out);
	return NULL;
}
