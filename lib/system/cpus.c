#include "xperf/system/cpus.h"

#include <ctype.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/system/sysfs.h"

XP_VEC_TYPE(flags, bool);

static int compare_cpus(const void *a, const void *b)
{
	return XP_COMPARE(*(const int *)a, *(const int *)b);
}

static const char *skip_blanks(const char *at)
{
	return at + strspn(at, " \t\r\n");
}

/* These two leave `at` on the fault. */
static struct xp_error *parse_cpu(const char **at, int *cpu)
{
	char *end;

	*at = skip_blanks(*at);
	if (!isdigit((unsigned char)**at))
		return xp_error_new("expected the number of a CPU");

	const unsigned long number = strtoul(*at, &end, 10);

	if (number >= XP_CPU_LIMIT)
		return xp_error_new("CPU numbers end at %d", XP_CPU_LIMIT - 1);
	*cpu = (int)number;
	*at = skip_blanks(end);
	return NULL;
}

static struct xp_error *parse_ranges(const char **at, struct flags *chosen)
{
	while (**at) {
		int first = 0, last = 0;

		if (chosen->count && **at != ',')
			return xp_error_new("expected a comma between CPUs");
		*at += chosen->count > 0;
		const char *start = *at;

		XP_TRY(parse_cpu(at, &first));
		last = first;
		if (**at == '-') {
			++*at;
			XP_TRY(parse_cpu(at, &last));
		}
		if (last < first) {
			*at = start;
			return xp_error_new("this range of CPUs runs backwards");
		}
		xp_vec_resize(chosen, XP_MAX(chosen->count, (size_t)last + 1));
		memset(chosen->items + first, true, last + 1 - first);
	}
	return NULL;
}

struct xp_error *xp_cpus_parse(const char *text, struct xp_cpus *cpus)
{
	XP_AUTO_VEC struct flags chosen = { 0 };
	const char *at = skip_blanks(text);
	struct xp_error *error = parse_ranges(&at, &chosen);

	if (error)
		return xp_error_remedy(xp_error_at(error, text, (size_t)(at - text)),
				       "write a list of CPUs as in 0-3,8");
	cpus->count = 0;
	for (size_t cpu = 0; cpu < chosen.count; cpu++)
		if (chosen.items[cpu])
			xp_vec_push(cpus, (int)cpu);
	return NULL;
}

bool xp_cpus_read(struct xp_cpus *cpus, const char *path_format, ...)
{
	XP_AUTO_FREE char *path = XP_FORMAT_ARGUMENTS(path_format);
	XP_AUTO_FREE char *text = xp_read_attribute("%s", path);

	return text && xp_succeeded(xp_cpus_parse(text, cpus));
}

char *xp_cpus_format(const struct xp_cpus *cpus)
{
	struct xp_buf text = { 0 };

	for (size_t first = 0, last = 0; first < cpus->count; first = ++last) {
		while (last + 1 < cpus->count && cpus->items[last + 1] == cpus->items[last] + 1)
			last++;
		xp_buf_printf(&text, "%s%d", first ? "," : "", cpus->items[first]);
		if (last > first)
			xp_buf_printf(&text, "-%d", cpus->items[last]);
	}
	return xp_buf_take(&text);
}

bool xp_cpus_contain(const struct xp_cpus *cpus, int cpu)
{
	return cpus->count && bsearch(&cpu, cpus->items, cpus->count, sizeof(cpu), compare_cpus);
}

static bool read_list(const char *root, const char *file, struct xp_cpus *cpus)
{
	return xp_cpus_read(cpus, "%s/devices/system/cpu/%s", root, file) && cpus->count;
}

struct xp_cpus xp_cpus_online(void)
{
	struct xp_cpus cpus = { 0 };

	if (read_list(xp_sysfs_root(), "online", &cpus) || read_list("/sys", "online", &cpus))
		return cpus;

	const long count = sysconf(_SC_NPROCESSORS_ONLN);

	for (int cpu = 0; cpu < XP_MAX(count, 1); cpu++)
		xp_vec_push(&cpus, cpu);
	return cpus;
}

struct xp_cpus xp_cpus_present(void)
{
	struct xp_cpus cpus = { 0 };

	return read_list(xp_sysfs_root(), "present", &cpus) ? cpus : xp_cpus_online();
}

struct xp_cpus xp_cpus_copy(const struct xp_cpus *cpus)
{
	struct xp_cpus copy = { 0 };

	XP_VEC_FOREACH(cpu, cpus)
		xp_vec_push(&copy, *cpu);
	return copy;
}

struct xp_cpus xp_cpus_intersect(const struct xp_cpus *a, const struct xp_cpus *b)
{
	struct xp_cpus both = { 0 };

	XP_VEC_FOREACH(cpu, a)
		if (xp_cpus_contain(b, *cpu))
			xp_vec_push(&both, *cpu);
	return both;
}
