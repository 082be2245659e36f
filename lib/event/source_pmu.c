/* Events that a PMU's format encodes: PMU/TERMS/, the events in its sysfs, and vendors' names. */
#include <errno.h>
#include <inttypes.h>

#include "parser.h"
#include "xperf/base/text.h"
#include "xperf/event/generic.h"
#include "xperf/event/vendor.h"

/* One event being encoded for one PMU. */
struct encoder {
	struct xp_parser *parser;
	struct xp_pmu *pmu;
	struct xp_evsel *evsel;
	const struct xp_term *naming_term; /* the user's term that names the event, or NULL */
	struct xp_pmu_event event;	   /* zeroed where no name was given */
};

static void encoder_deinit(struct encoder *encoder)
{
	xp_pmu_event_deinit(&encoder->event);
}

static struct encoder begin(struct xp_parser *parser, struct xp_pmu *pmu)
{
	return (struct encoder){ .parser = parser,
				 .pmu = pmu,
				 .evsel = xp_parser_add(parser, pmu, pmu->type, 0) };
}

static const struct xp_pmu_term *find_field(const struct encoder *encoder, const char *name)
{
	return xp_pmu_terms_find(&encoder->event.attributes, name)
		       ?: xp_pmu_terms_find(xp_pmu_terms(encoder->pmu), name);
}

/* ORs the value in, and returns what the field then holds. */
static uint64_t deposit(const struct xp_pmu_term *field, uint64_t value, struct xp_attr *attr)
{
	uint64_t *word = xp_attr_word(attr, field->word);
	uint64_t held = 0, bit = 1;

	if (field->ranged) {
		const unsigned __int128 shifted = (unsigned __int128)value << field->shift % 64;

		*word |= (uint64_t)shifted;
		*xp_attr_word(attr, field->word + 1) |= (uint64_t)(shifted >> 64);
		return value;
	}
	for (uint64_t left = field->mask; left; left &= left - 1, bit <<= 1) {
		if (value & bit)
			*word |= left & -left;
		if (*word & left & -left)
			held |= bit;
	}
	return held;
}

static struct xp_error *set_field(struct encoder *encoder, const char *text,
				  const struct xp_term *term, const struct xp_pmu_term *field)
{
	XP_AUTO_FREE char *range = xp_pmu_term_range(field);
	uint64_t value;

	if (!term->value && field->max > 1)
		return xp_error_at(xp_error_new("%s needs a value: %s", term->name, range), text,
				   term->name_offset);
	XP_TRY(xp_term_number(text, term, &value));
	if (value < field->min || value > field->max)
		return xp_error_at(xp_error_new("%s=%s is out of range: %s takes %s", term->name,
						term->value ? term->value : "1", encoder->pmu->name,
						range),
				   text, term->value_offset);

	const uint64_t held = deposit(field, value, &encoder->evsel->attr);

	if (held != value && text == encoder->parser->text)
		xp_notice(encoder->parser->notices,
			  "in %s, %s=%" PRIu64
			  " is ORed with bits that are already set, as in perf, "
			  "and gives %" PRIu64,
			  encoder->parser->spec->text, term->name, value, held);
	return NULL;
}

static struct xp_error *unknown_term(const struct encoder *encoder, const char *text,
				     const struct xp_term *term)
{
	XP_AUTO_STRINGS struct xp_strings own = { 0 };

	XP_VEC_FOREACH(field, &encoder->event.attributes)
		xp_vec_push(&own, xp_strdup(field->name));
	XP_VEC_FOREACH(field, xp_pmu_terms(encoder->pmu))
		xp_vec_push(&own, xp_strdup(field->name));
	return xp_absent(
		xp_error_context(xp_term_unknown(text, term, &own), "%s", encoder->pmu->name));
}

static struct xp_error *apply_term(struct encoder *encoder, const char *text,
				   const struct xp_term *term)
{
	const struct xp_pmu_term *field = find_field(encoder, term->name);

	if (field)
		return set_field(encoder, text, term, field);
	if (xp_term_is_common(term))
		return xp_term_apply_common(text, term, encoder->evsel);
	return unknown_term(encoder, text, term);
}

/* Fails unless the user gave the term. */
static struct xp_error *require(const struct encoder *encoder, const char *name)
{
	const struct xp_pmu_term *field = find_field(encoder, name);
	XP_AUTO_FREE char *range = field ? xp_pmu_term_range(field) : xp_strdup("a number");

	XP_VEC_FOREACH(term, &encoder->parser->spec->terms)
		if (!strcmp(term->name, name))
			return NULL;
	return xp_parser_in_head(
		encoder->parser, encoder->parser->spec->head,
		xp_error_remedy(xp_error_new("%s needs a value for %s", encoder->event.name, name),
				"write %s/%s,%s=N/, where N is %s", encoder->pmu->name,
				encoder->event.name, name, range));
}

/* Applies what sysfs or a vendor table says of the named event. */
static struct xp_error *apply_event(struct encoder *encoder)
{
	const struct xp_pmu_event *event = &encoder->event;
	struct xp_evsel *evsel = encoder->evsel;
	XP_AUTO(xp_terms_deinit) struct xp_terms terms = { 0 };

	XP_TRY(xp_error_context(xp_terms_parse(event->encoding, &terms), "the definition of %s",
				event->name));
	XP_VEC_FOREACH(term, &terms) {
		if (term->value && !strcmp(term->value, "?"))
			XP_TRY(require(encoder, term->name));
		else
			XP_TRY(xp_error_context(apply_term(encoder, event->encoding, term),
						"the definition of %s", event->name));
	}
	XP_VEC_FOREACH(field, &event->attributes)
		if (field->min)
			XP_TRY(require(encoder, field->name));
	evsel->sampling.default_period = evsel->sampling.period;
	evsel->sampling.period = 0;
	xp_replace_string(&evsel->unit, xp_strdup(event->unit ? event->unit : ""));
	evsel->scale = event->scale;
	evsel->per_pkg = event->per_pkg;
	evsel->snapshot = event->snapshot;
	return NULL;
}

static struct xp_error *encode(struct encoder *encoder)
{
	if (encoder->event.encoding)
		XP_TRY(apply_event(encoder));
	XP_VEC_FOREACH(term, &encoder->parser->spec->terms)
		if (term != encoder->naming_term)
			XP_TRY(apply_term(encoder, encoder->parser->text, term));
	return NULL;
}

static bool vendor_event_fits(const struct xp_vendor_event *event, const struct xp_pmu *pmu)
{
	return event->pmu ? xp_pmu_matches(pmu, event->pmu) : pmu->core;
}

static const struct xp_vendor_event *vendor_event_for(const struct xp_vendor_events *events,
						      const struct xp_pmu *pmu)
{
	XP_VEC_FOREACH(event, events)
		if (vendor_event_fits(event, pmu))
			return event;
	return NULL;
}

static struct xp_pmu_event from_vendor(const struct xp_vendor_event *event)
{
	return (struct xp_pmu_event){ .name = xp_strdup(event->name),
				      .encoding = xp_strdup(event->terms),
				      .unit = xp_strdup_or_null(event->unit),
				      .scale = event->scale ? event->scale : 1,
				      .per_pkg = event->per_pkg };
}

static struct xp_error *find_vendor_events(struct xp_parser *parser, const char *name,
					   struct xp_vendor_events *events)
{
	return xp_vendor_find(xp_evlist_vendor(parser->list), name, parser->notices, events);
}

static struct xp_error *unknown_name(struct encoder *encoder, const struct xp_term *term,
				     const char *name)
{
	struct xp_parser *parser = encoder->parser;
	struct xp_suggestion nearest = xp_suggestion_for(name);
	XP_AUTO_VEC struct xp_vendor_events vendor = { 0 };
	struct xp_error *error = unknown_term(encoder, parser->text, term);

	xp_replace_string(&error->message,
			  xp_format("%s: unknown event or term '%s'", encoder->pmu->name, name));
	XP_VEC_FOREACH(known, xp_pmu_event_names(encoder->pmu))
		xp_suggestion_offer(&nearest, *known);
	if (parser->notices)
		xp_vendor_list(xp_evlist_vendor(parser->list), NULL, &vendor);
	XP_VEC_FOREACH(event, &vendor)
		if (vendor_event_fits(event, encoder->pmu))
			xp_suggestion_offer(&nearest, event->name);
	XP_AUTO_FREE char *terms = XP_TAKE(error->remedy);

	if (nearest.best)
		return xp_error_remedy(error, "did you mean '%s'? If not, " XP_EVENT_ADVICE,
				       nearest.best);
	return xp_error_remedy(error, "%s; " XP_EVENT_ADVICE, terms);
}

/* Sets naming_term if the PMU has an event of that name. */
static struct xp_error *try_name(struct encoder *encoder, const struct xp_term *term,
				 const char *name)
{
	const char *spelled = xp_pmu_find_event(encoder->pmu, name);
	struct xp_attr *attr = &encoder->evsel->attr;
	XP_AUTO_VEC struct xp_vendor_events vendor = { 0 };
	struct xp_generic_event generic;
	uint64_t raw;

	if (spelled) {
		XP_TRY(xp_pmu_read_event(encoder->pmu, spelled, &encoder->event));
	} else if (xp_raw_config(name, &raw)) {
		attr->config = raw;
	} else if (encoder->pmu->core && xp_generic_find(name, &generic) &&
		   (generic.type == PERF_TYPE_HARDWARE || generic.type == PERF_TYPE_HW_CACHE)) {
		attr->type = generic.type;
		attr->config = generic.config;
		xp_bind_generic(encoder->parser, encoder->pmu, attr);
	} else if (encoder->pmu->type == PERF_TYPE_SOFTWARE && xp_generic_find(name, &generic) &&
		   generic.type == PERF_TYPE_SOFTWARE) {
		attr->config = generic.config;
	} else {
		XP_TRY(find_vendor_events(encoder->parser, name, &vendor));
		const struct xp_vendor_event *event = vendor_event_for(&vendor, encoder->pmu);

		if (!event)
			return NULL;
		encoder->event = from_vendor(event);
	}
	encoder->naming_term = term;
	return NULL;
}

/* The event that a term may name, as NAME or event=NAME, or NULL. */
static const char *possible_name(const struct encoder *encoder, const struct xp_term *term)
{
	if (!term->value)
		return xp_term_is_common(term) || find_field(encoder, term->name) ? NULL
										  : term->name;
	if (!strcmp(term->name, "event") && !strchr("-0123456789?", term->value[0]))
		return term->value;
	return NULL;
}

static struct xp_error *encode_terms(struct xp_parser *parser, struct xp_pmu *pmu)
{
	XP_AUTO(encoder_deinit) struct encoder encoder = begin(parser, pmu);
	const struct xp_term *unknown = NULL;

	XP_VEC_FOREACH(term, &parser->spec->terms) {
		const char *name = possible_name(&encoder, term);

		if (!name || encoder.naming_term)
			continue;
		XP_TRY(try_name(&encoder, term, name));
		unknown = unknown ? unknown : term;
	}
	if (unknown && !encoder.naming_term)
		return unknown_name(&encoder, unknown, possible_name(&encoder, unknown));
	return encode(&encoder);
}

struct xp_error *xp_event_source_pmu(struct xp_parser *parser)
{
	const struct xp_event_spec *spec = parser->spec;
	XP_AUTO_ERROR struct xp_error *absence = NULL;

	if (!spec->has_terms)
		return NULL;
	struct xp_pmu *exact = xp_pmus_find(&parser->list->pmus, spec->head);

	if (exact)
		return encode_terms(parser, exact);
	XP_VEC_FOREACH(pmu, xp_pmus_all(&parser->list->pmus)) {
		if (!xp_pmu_matches(*pmu, spec->head))
			continue;
		XP_AUTO_ERROR struct xp_error *error = encode_terms(parser, *pmu);

		if (!error)
			continue;
		if (error->code != ENOENT)
			return XP_TAKE(error);
		/* A pattern stands for those of its matches that have the event. */
		xp_evsel_destroy(parser->found.items[--parser->found.count]);
		if (!absence)
			absence = XP_TAKE(error);
	}
	return parser->found.count ? NULL : XP_TAKE(absence);
}

struct xp_error *xp_event_source_pmu_event(struct xp_parser *parser)
{
	XP_VEC_FOREACH(pmu, xp_pmus_all(&parser->list->pmus)) {
		const char *name = xp_pmu_find_event(*pmu, parser->spec->head);

		if (!name)
			continue;
		XP_AUTO(encoder_deinit) struct encoder encoder = begin(parser, *pmu);

		XP_TRY(xp_pmu_read_event(*pmu, name, &encoder.event));
		XP_TRY(encode(&encoder));
	}
	return NULL;
}

struct xp_error *xp_event_source_vendor(struct xp_parser *parser)
{
	const char *name = parser->spec->head;
	XP_AUTO_VEC struct xp_vendor_events events = { 0 };

	XP_TRY(find_vendor_events(parser, name, &events));
	XP_VEC_FOREACH(pmu, xp_pmus_all(&parser->list->pmus)) {
		const struct xp_vendor_event *event = vendor_event_for(&events, *pmu);

		if (!event)
			continue;
		XP_AUTO(encoder_deinit) struct encoder encoder = begin(parser, *pmu);

		encoder.event = from_vendor(event);
		XP_TRY(encode(&encoder));
	}
	if (!events.count || parser->found.count)
		return NULL;
	return xp_absent(xp_parser_in_head(
		parser, name,
		xp_error_remedy(
			xp_error_new("%s needs the %s PMU, which this machine does not have", name,
				     events.items[0].pmu ? events.items[0].pmu : "core"),
			"virtual machines seldom expose it; 'xperf list' shows what is here")));
}
