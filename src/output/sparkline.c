#include "output/sparkline.h"

#include <langinfo.h>
#include <locale.h>
#include <math.h>

#include "xperf/base/statistics.h"

enum {
	LEVELS = 8
};

static const char *const *bars_of_locale(void)
{
	static const char *const blocks[LEVELS] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const ascii[LEVELS] = { "_", ".", "-", "=", "+", "*", "%", "#" };
	const locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
	const bool is_utf8 = locale && !strcmp(nl_langinfo_l(CODESET, locale), "UTF-8");

	if (locale)
		freelocale(locale);
	return is_utf8 ? blocks : ascii;
}

void xp_sparkline(struct xp_buf *out, const double *values, size_t count, double floor,
		  size_t width)
{
	const char *const *bars = bars_of_locale();
	const size_t top = LEVELS - 1, length = XP_MIN(count, width);
	XP_AUTO_FREE double *means = XP_NEW_ARRAY(double, length);
	double low = floor, high = -INFINITY;

	for (size_t i = 0; i < length; i++) {
		const size_t first = i * count / length;

		means[i] = xp_mean_of_known(values + first, (i + 1) * count / length - first);
		low = means[i] < low ? means[i] : low;
		high = means[i] > high ? means[i] : high;
	}
	for (size_t i = 0; i < length; i++) {
		const double share = (means[i] - low) / (high - low);

		if (isnan(means[i]))
			xp_buf_puts(out, " ");
		else
			xp_buf_puts(out, bars[share > 0 ? (size_t)(share * (double)top + 0.5) : 0]);
	}
}
