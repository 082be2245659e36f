#include "output/cell.h"

#include <inttypes.h>
#include <math.h>

#include "output/escape.h"
#include "xperf/base/digits.h"

/* As "%.2f%%" does. With printf, the benchmark's `report` takes 16% longer. */
static void append_percent(double percent, struct xp_buf *out)
{
	const double scaled = percent * 100;
	const uint32_t hundredths = scaled >= 0 && scaled < 1e6 ? (uint32_t)(scaled + 0.5) : 0;

	/* Near a tie, the rounding of the product could decide. */
	if (signbit(percent) || !(fabs(scaled - hundredths) < 0.499)) {
		xp_buf_printf(out, "%.2f%%", percent);
		return;
	}
	xp_put_unsigned(out, hundredths / 100, 0, ' ');
	xp_buf_puts(out, ".");
	xp_put_unsigned(out, hundredths % 100, 2, '0');
	xp_buf_puts(out, "%");
}

/* As "%.1f%%". With printf, a long table of five breakdowns takes 9% longer. */
static void append_part(const struct xp_cell *cell, struct xp_buf *out)
{
	const double share = cell->whole ? (double)cell->count / (double)cell->whole : 0;
	const uint32_t tenths = (uint32_t)(1000 * XP_MIN(share, 1) + 0.5);
	const char rest[] = { '.', (char)('0' + tenths % 10), '%' };

	xp_put_unsigned(out, tenths / 10, 0, ' ');
	xp_buf_append(out, rest, sizeof(rest));
}

void xp_put_time(struct xp_buf *out, uint64_t ns, int width)
{
	static const struct {
		double ns;
		const char *name;
	} units[] = {
		{ 3600e9, "h " }, { 60e9, "m " }, { 1e9, "s " }, { 1e6, "ms" }, { 1e3, "us" }
	};

	width = XP_MAX(width - (int)strlen(" ns"), 0);
	for (size_t i = 0; i < XP_ARRAY_SIZE(units); i++) {
		if ((double)ns >= units[i].ns) {
			xp_buf_printf(out, "%*.2f %s", width, (double)ns / units[i].ns,
				      units[i].name);
			return;
		}
	}
	xp_buf_printf(out, "%*" PRIu64 " ns", width, ns);
}

static void append_value(const struct xp_cell *cell,
			 void (*append_text)(struct xp_buf *, const char *), struct xp_buf *out)
{
	if (cell->uncertain)
		xp_buf_puts(out, "~");
	switch (cell->kind) {
	case XP_CELL_NONE:
		xp_buf_puts(out, "-");
		break;
	case XP_CELL_TEXT:
		append_text(out, cell->text);
		break;
	case XP_CELL_COUNT:
		xp_put_unsigned(out, cell->count, 0, ' ');
		break;
	case XP_CELL_INTEGER:
		xp_put_signed(out, cell->integer, 0, ' ');
		break;
	case XP_CELL_PERCENT:
		append_percent(cell->real, out);
		break;
	case XP_CELL_REAL:
		xp_buf_printf(out, "%.*f", cell->decimals, cell->real);
		break;
	case XP_CELL_PART:
		append_part(cell, out);
		break;
	}
	if (cell->suffix)
		append_text(out, cell->suffix);
}

void xp_cell_raw_text(const struct xp_cell *cell, struct xp_buf *out)
{
	xp_buf_puts(out, cell->prefix);
	append_value(cell, xp_buf_puts, out);
}

void xp_cell_terminal_text(const struct xp_cell *cell, struct xp_buf *out)
{
	if (cell->indent)
		xp_buf_repeat(out, ' ', cell->indent);
	/* strlen() would wait for the stores that made the cell: 1% of the benchmark's `report`. */
	for (const char *at = cell->prefix; *at; at++)
		xp_buf_append(out, at, 1);
	if (!cell->is_time) {
		append_value(cell, xp_escape_terminal, out);
	} else if (cell->kind == XP_CELL_INTEGER && cell->integer < 0) {
		xp_buf_puts(out, "-");
		xp_put_time(out, -cell->count, 0);
	} else {
		xp_put_time(out, cell->count, 0);
	}
}
