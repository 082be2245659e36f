#include "xperf/arch/probing.h"

#include <ctype.h>
#include <stdio.h>

#include "known.h"
#include "xperf/base/text.h"

static const char *const x86_names[] = { "ax", "dx",  "cx",  "bx",  "si",  "di",  "bp",	 "sp", "r8",
					 "r9", "r10", "r11", "r12", "r13", "r14", "r15", "ip" };

static const char *const arm_names[] = {
	"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",	 "x7",	"x8",  "x9",  "x10",
	"x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
	"x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",  "pc",
};

static int find_x86_register(const char *name)
{
	static const char *const forms[] = { "%s", "r%s", "e%s", "%sl", "%sd", "%sw", "%sb" };
	char text[8];

	for (int i = 0; i < (int)XP_ARRAY_SIZE(x86_names); i++) {
		if (x86_names[i][1] == 'x' && name[0] == x86_names[i][0] && !strcmp(name + 1, "l"))
			return i;
		for (size_t j = 0; j < XP_ARRAY_SIZE(forms); j++) {
			snprintf(text, sizeof(text), forms[j], x86_names[i]);
			if (!strcmp(text, name))
				return i;
		}
	}
	return -1;
}

static int find_arm_register(const char *name)
{
	for (int i = 0; i < (int)XP_ARRAY_SIZE(arm_names); i++)
		if (!strcmp(name, arm_names[i]) || (name[0] == 'w' && arm_names[i][0] == 'x' &&
						    !strcmp(name + 1, arm_names[i] + 1)))
			return i;
	return -1;
}

static struct xp_storage with_register(enum xp_storage_kind kind, int number, int64_t offset)
{
	return (struct xp_storage){ number < 0 ? XP_STORED_NOWHERE : kind, (uint8_t)number,
				    offset };
}

static struct xp_storage constant(const char *text)
{
	int64_t value = 0;
	const bool known = xp_parse_i64(text, &value);

	return (struct xp_storage){ known ? XP_STORED_AS_CONSTANT : XP_STORED_NOWHERE, 0, value };
}

/* %rax, $5, -8(%rbp) or 16+name(%rip). A probe cannot add an index register. */
static struct xp_storage parse_x86_operand(const char *text, char **symbol)
{
	XP_AUTO_STRINGS struct xp_strings terms = { 0 };
	XP_AUTO_FREE char *copy = xp_strdup(text);
	char *base = strstr(copy, "(%");
	int64_t offset = 0, term;

	if (*text == '%')
		return with_register(XP_STORED_IN_REGISTER, find_x86_register(text + 1), 0);
	if (*text == '$')
		return constant(text + 1);
	if (base) {
		*base = '\0';
		base += 2;
		base[strcspn(base, ")")] = '\0';
	}
	xp_strings_split(&terms, copy, '+');
	XP_VEC_FOREACH(each, &terms) {
		if (xp_parse_i64(*each, &term))
			offset = (int64_t)((uint64_t)offset + (uint64_t)term);
		else if (**each)
			xp_replace_string(symbol, XP_TAKE(*each));
	}
	if (*symbol && (!base || !strcmp(base, "rip")))
		return (struct xp_storage){ XP_STORED_AT_ADDRESS, 0, offset };
	return with_register(XP_STORED_IN_MEMORY, base && !*symbol ? find_x86_register(base) : -1,
			     offset);
}

/* x0, 5, [x0] or [sp, 16]. */
static struct xp_storage parse_arm_operand(const char *text, char **symbol)
{
	XP_AUTO_STRINGS struct xp_strings parts = { 0 };
	int64_t offset = 0;

	(void)symbol;
	if (isalpha((unsigned char)*text))
		return with_register(XP_STORED_IN_REGISTER, find_arm_register(text), 0);
	if (*text != '[')
		return constant(text + (*text == '#'));
	XP_AUTO_FREE char *inside = xp_strndup(text + 1, strcspn(text + 1, "]"));

	xp_strings_split(&parts, inside, ',');
	const bool known = parts.count == 1 ||
			   (parts.count == 2 &&
			    xp_parse_i64(parts.items[1] + (*parts.items[1] == '#'), &offset));

	return with_register(XP_STORED_IN_MEMORY, known ? find_arm_register(parts.items[0]) : -1,
			     offset);
}

const struct xp_probing *xp_probing_of(const struct xp_arch *arch)
{
	static const struct xp_probing x86 = {
		.register_names = x86_names,
		.register_count = XP_ARRAY_SIZE(x86_names),
		.arguments = { 5, 4, 1, 2, 8, 9 },
		.argument_count = 6,
		.goroutine = 14,
		.find_register = find_x86_register,
		.parse_operand = parse_x86_operand,
	};
	static const struct xp_probing arm = {
		.register_names = arm_names,
		.register_count = XP_ARRAY_SIZE(arm_names),
		.arguments = { 0, 1, 2, 3, 4, 5, 6, 7 },
		.argument_count = 8,
		.goroutine = 28,
		.find_register = find_arm_register,
		.parse_operand = parse_arm_operand,
	};

	return arch == &xp_x86_64 ? &x86 : arch == &xp_arm64 ? &arm : NULL;
}

struct xp_storage xp_argument_storage(const struct xp_arch *arch, unsigned int index)
{
	const struct xp_probing *probing = xp_probing_of(arch);

	if (!probing)
		return (struct xp_storage){ 0 };
	if (index < probing->argument_count)
		return (struct xp_storage){ XP_STORED_IN_REGISTER, probing->arguments[index], 0 };
	return (struct xp_storage){ XP_STORED_IN_MEMORY, arch->registers->sp,
				    arch->instructions->pushed_by_call +
					    (int64_t)(index - probing->argument_count) * 8 };
}
