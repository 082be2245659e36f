#include "parser.h"

static const char flags[] = "ukhGHIPSDWe";

enum {
	HIGHEST_PRECISION = 3
};

static uint32_t bit_of(char letter)
{
	const char *found = strchr(flags, letter);

	return found ? 1U << (found - flags) : 0;
}

static struct xp_error *add_letter(char letter, struct xp_modifier_letters *letters)
{
	if (letter == 'p')
		return ++letters->precise > HIGHEST_PRECISION
			       ? xp_error_new("the highest precision is ppp")
			       : NULL;
	if (!bit_of(letter))
		return xp_error_remedy(xp_error_new("unknown modifier '%c'", letter),
				       "the modifiers are u k h G H I p P S D W e");
	if (letters->given & bit_of(letter))
		return xp_error_new("modifier '%c' is given twice", letter);
	letters->given |= bit_of(letter);
	return NULL;
}

struct xp_error *xp_letters_parse(const char *text, size_t offset, size_t length,
				  struct xp_modifier_letters *out)
{
	*out = (struct xp_modifier_letters){ 0 };
	for (size_t i = offset; i < offset + length; i++)
		XP_TRY(xp_error_at(add_letter(text[i], out), text, i));
	return NULL;
}

void xp_letters_apply(struct xp_modifier_letters own, struct xp_modifier_letters group,
		      struct xp_evsel *evsel)
{
	const uint32_t given = own.given | group.given;
	const bool user = given & bit_of('u'), kernel = given & bit_of('k'),
		   hypervisor = given & bit_of('h');
	const bool guest = given & bit_of('G'), host = given & bit_of('H');
	struct xp_attr *attr = &evsel->attr;

	evsel->modifiers = (struct xp_modifiers){
		.privilege = user || kernel || hypervisor,
		.host_guest = guest || host,
		.precise_max = given & bit_of('P'),
		.sample_read = given & bit_of('S'),
		.weak_group = given & bit_of('W'),
	};
	if (evsel->modifiers.privilege) {
		attr->exclude_user = !user;
		attr->exclude_kernel = !kernel;
		attr->exclude_hv = !hypervisor;
	}
	if (evsel->modifiers.host_guest) {
		attr->exclude_guest = !guest;
		attr->exclude_host = !host;
	} else {
		/* Most other PMUs refuse every exclude bit. */
		attr->exclude_guest = !evsel->pmu || evsel->pmu->core;
	}
	attr->exclude_idle = !!(given & bit_of('I'));
	attr->pinned = !!(given & bit_of('D'));
	attr->exclusive = !!(given & bit_of('e'));
	attr->precise_ip = evsel->modifiers.precise_max
				   ? HIGHEST_PRECISION
				   : XP_MIN(own.precise + group.precise, HIGHEST_PRECISION);
}
