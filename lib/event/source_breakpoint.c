/* mem:ADDRESS[/LENGTH][:ACCESS] */
#include <ctype.h>
#include <linux/hw_breakpoint.h>

#include "parser.h"
#include "xperf/arch/arch.h"
#include "xperf/base/text.h"

#define PREFIX "mem:"
#define ENDS_PART ",{}/: \t\r\n"
#define ACCESS_LETTERS "rwx"

size_t xp_breakpoint_head(const char *text)
{
	const char *at = xp_skip_prefix(text, PREFIX);

	if (!at)
		return 0;
	at += strcspn(at, ENDS_PART);
	if (at[0] == '/' && isdigit((unsigned char)at[1]))
		at += 1 + strcspn(at + 1, ENDS_PART);
	if (at[0] == ':' && strspn(at + 1, ACCESS_LETTERS))
		at += 1 + strcspn(at + 1, ENDS_PART);
	return (size_t)(at - text);
}

static bool take_number(const char **at, uint64_t *out)
{
	XP_AUTO_FREE char *number = xp_strndup(*at, strcspn(*at, ENDS_PART));

	*at += strlen(number);
	return xp_parse_u64(number, out);
}

static struct xp_error *parse_access(const struct xp_parser *parser, const char *letters,
				     uint32_t *type)
{
	static const uint32_t bits[] = { HW_BREAKPOINT_R, HW_BREAKPOINT_W, HW_BREAKPOINT_X };

	*type = 0;
	for (const char *at = letters; *at; at++) {
		const size_t index = strcspn(ACCESS_LETTERS, (char[]){ *at, '\0' });

		if (index < XP_ARRAY_SIZE(bits))
			*type |= bits[index];
		if (index >= XP_ARRAY_SIZE(bits) || *type > HW_BREAKPOINT_X)
			return xp_parser_in_head(parser, at,
						 xp_error_new("the access is r, w, rw or x"));
	}
	return NULL;
}

struct xp_error *xp_event_source_breakpoint(struct xp_parser *parser)
{
	const char *at = xp_skip_prefix(parser->spec->head, PREFIX), *part = at;
	uint64_t address, length = 0;
	uint32_t access = HW_BREAKPOINT_RW;

	if (!at)
		return NULL;
	if (!take_number(&at, &address))
		return xp_parser_in_head(
			parser, part,
			xp_error_remedy(xp_error_new("expected a decimal or 0x address"),
					"a breakpoint is mem:ADDRESS[/LENGTH][:rwx]"));
	if (*at == '/') {
		part = ++at;
		if (!take_number(&at, &length) || !length)
			return xp_parser_in_head(parser, part,
						 xp_error_new("expected a length: 1, 2, 4 or 8"));
	}
	if (*at == ':')
		XP_TRY(parse_access(parser, at + 1, &access));
	if (!length)
		length = access == HW_BREAKPOINT_X ? xp_arch_host()->breakpoint_length
						   : HW_BREAKPOINT_LEN_4;

	struct xp_evsel *evsel = xp_parser_add(parser, NULL, PERF_TYPE_BREAKPOINT, 0);

	evsel->attr.bp_type = access;
	evsel->attr.bp_addr = address;
	evsel->attr.bp_len = length;
	evsel->sampling.default_period = 1;
	return NULL;
}
