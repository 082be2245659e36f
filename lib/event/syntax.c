#include "parser.h"
#include "xperf/event/generic.h"

#define BLANKS " \t\r\n"
#define ENDS_WORD ",{}/:" BLANKS

struct scanner {
	const char *text;
	size_t at;
};

static char peek(const struct scanner *scanner)
{
	return scanner->text[scanner->at];
}

static bool accept(struct scanner *scanner, char wanted)
{
	if (peek(scanner) != wanted)
		return false;
	scanner->at++;
	return true;
}

static void skip_blanks(struct scanner *scanner)
{
	scanner->at += strspn(scanner->text + scanner->at, BLANKS);
}

static char *take(struct scanner *scanner, size_t length)
{
	scanner->at += length;
	return xp_strndup(scanner->text + scanner->at - length, length);
}

static char *take_until(struct scanner *scanner, const char *stops)
{
	return take(scanner, strcspn(scanner->text + scanner->at, stops));
}

static struct xp_error *expected(const struct scanner *scanner, const char *what)
{
	return xp_error_at(xp_error_new("expected %s", what), scanner->text, scanner->at);
}

static struct xp_error *scan_value(struct scanner *scanner, struct xp_term *term)
{
	const char quote[] = { peek(scanner), '\0' };

	term->value_offset = scanner->at;
	if (accept(scanner, '\'') || accept(scanner, '"')) {
		term->value = take_until(scanner, quote);
		if (!accept(scanner, quote[0]))
			return expected(scanner, "a closing quote");
	} else {
		term->value = take_until(scanner, ",/" BLANKS);
	}
	return *term->value ? NULL : expected(scanner, "a value");
}

static struct xp_error *scan_terms(struct scanner *scanner, char end, struct xp_terms *terms)
{
	skip_blanks(scanner);
	if (accept(scanner, end))
		return NULL;
	do {
		struct xp_term *term = xp_vec_add(terms);

		skip_blanks(scanner);
		term->name_offset = term->value_offset = scanner->at;
		term->name = take_until(scanner, "=,/{}" BLANKS);
		if (!*term->name)
			return expected(scanner, "a term");
		skip_blanks(scanner);
		if (accept(scanner, '=')) {
			skip_blanks(scanner);
			XP_TRY(scan_value(scanner, term));
			skip_blanks(scanner);
		}
	} while (accept(scanner, ','));
	if (accept(scanner, end))
		return NULL;
	return expected(scanner, end ? "',' or the closing '/'" : "','");
}

struct xp_error *xp_terms_parse(const char *text, struct xp_terms *terms)
{
	struct scanner scanner = { .text = text };

	return scan_terms(&scanner, '\0', terms);
}

void xp_terms_deinit(struct xp_terms *terms)
{
	XP_VEC_FOREACH(term, terms) {
		free(term->name);
		free(term->value);
	}
	xp_vec_deinit(terms);
}

static struct xp_error *scan_letters(struct scanner *scanner, struct xp_modifier_letters *letters)
{
	const size_t length = strcspn(scanner->text + scanner->at, ENDS_WORD);

	scanner->at += length;
	return xp_letters_parse(scanner->text, scanner->at - length, length, letters);
}

/* In A:B, B is a tracepoint of the system A unless it reads as modifiers or A is an event. */
static size_t word_head(const char *text)
{
	const size_t first = strcspn(text, ENDS_WORD);

	if (!first || text[first] != ':')
		return first;
	const size_t second = strcspn(text + first + 1, ENDS_WORD);
	XP_AUTO_FREE char *word = xp_strndup(text, first);
	struct xp_generic_event generic;
	struct xp_modifier_letters letters;
	uint64_t config;

	if (xp_succeeded(xp_letters_parse(text, first + 1, second, &letters)) ||
	    strchr(word, '.') || xp_generic_find(word, &generic) || xp_raw_config(word, &config))
		return first;
	return first + 1 + second;
}

static struct xp_error *scan_spec(struct scanner *scanner, struct xp_event_spec *spec)
{
	skip_blanks(scanner);
	spec->offset = scanner->at;
	const char *start = scanner->text + scanner->at;

	spec->head = take(scanner, xp_breakpoint_head(start) ?: xp_probe_head(start) ?: word_head(start));
	if (!*spec->head)
		return expected(scanner, "an event");
	spec->has_terms = accept(scanner, '/');
	if (spec->has_terms)
		XP_TRY(scan_terms(scanner, '/', &spec->terms));

	const bool has_letters = accept(scanner, ':') || spec->has_terms;
	const size_t letters_start = scanner->at - spec->offset;

	if (has_letters)
		XP_TRY(scan_letters(scanner, &spec->letters));
	spec->text = xp_strndup(start, scanner->at - spec->offset);
	spec->letters_text = spec->text + letters_start;
	skip_blanks(scanner);
	return NULL;
}

/* perf lets a name stand before the brace, and never shows it. */
static bool accept_group_start(struct scanner *scanner)
{
	skip_blanks(scanner);
	const size_t name_length = strcspn(scanner->text + scanner->at, ENDS_WORD);

	if (scanner->text[scanner->at + name_length] != '{')
		return false;
	scanner->at += name_length + 1;
	return true;
}

static struct xp_error *scan_item(struct scanner *scanner, struct xp_group_spec *item)
{
	item->braced = accept_group_start(scanner);
	do
		XP_TRY(scan_spec(scanner, xp_vec_add(&item->specs)));
	while (item->braced && accept(scanner, ','));
	if (!item->braced)
		return NULL;
	if (!accept(scanner, '}'))
		return expected(scanner, "',' or the closing '}'");
	if (accept(scanner, ':'))
		XP_TRY(scan_letters(scanner, &item->letters));
	skip_blanks(scanner);
	return NULL;
}

struct xp_error *xp_group_specs_parse(const char *text, struct xp_group_specs *items)
{
	struct scanner scanner = { .text = text };

	do
		XP_TRY(scan_item(&scanner, xp_vec_add(items)));
	while (accept(&scanner, ','));
	return peek(&scanner) ? expected(&scanner, "',' between events") : NULL;
}

void xp_group_specs_deinit(struct xp_group_specs *items)
{
	XP_VEC_FOREACH(item, items) {
		XP_VEC_FOREACH(spec, &item->specs) {
			free(spec->text);
			free(spec->head);
			xp_terms_deinit(&spec->terms);
		}
		xp_vec_deinit(&item->specs);
	}
	xp_vec_deinit(items);
}
