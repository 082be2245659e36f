/* Finds the number that key= and field= name in a file's text, and refuses to guess. */
#include <ctype.h>

#include "parts.h"
#include "xperf/base/text.h"

#define BLANKS " \t\n\v\f"
#define QUOTES "\"'"
#define SEPARATORS BLANKS QUOTES ",;|{}[]"
#define SPACE_REMEDY "write numbers without grouping, and plain spaces between words"
#define MINUS_REMEDY "write the ASCII '-'"

enum {
	LONGEST_QUOTATION = 40,
	LONGEST_WORD = 1024, /* a longer one is no number */
	MOST_NUMBERS = 1000000,
};

struct number {
	const char *start; /* of its word, which may be LABEL=NUMBER */
	size_t label_length;
	const char *end;
	struct xp_file_sample sample;
};

XP_VEC_TYPE(numbers, struct number);

/* resctrl's words for a counter that cannot be read just now. */
static const struct {
	const char *word, *reason;
} absences[] = {
	{ "Unavailable", "it reads Unavailable" },
	{ "Error", "it reads Error" },
	{ "Unassigned", "it reads Unassigned" },
};

static bool is_one_of(char character, const char *set)
{
	return character && strchr(set, character);
}

static int quotation_length(const char *text)
{
	return (int)XP_MIN(strcspn(text, "\n"), (size_t)LONGEST_QUOTATION);
}

/* Letters of any script may make a word a label, and a sign may be a unit; these marks do not. */
static bool is_punctuation(uint32_t code)
{
	return (code >= 0x2000 && code < 0x2070) || (code >= 0x2200 && code < 0x2300) ||
	       (code >= 0xfe50 && code < 0xff20);
}

/* Pasted text has look-alikes. Skipping such a word would pick the wrong field without a sign. */
static struct xp_error *check_characters(const char *word, size_t length, bool parsed)
{
	static const struct {
		uint32_t code;
		const char *name, *remedy;
	} look_alikes[] = {
		{ 0x00a0, "a no-break space (U+00A0)", SPACE_REMEDY },
		{ 0x2009, "a thin space (U+2009)", SPACE_REMEDY },
		{ 0x202f, "a narrow no-break space (U+202F)", SPACE_REMEDY },
		{ 0x2013, "an en dash (U+2013)", MINUS_REMEDY },
		{ 0x2212, "a Unicode minus (U+2212)", MINUS_REMEDY },
	};
	const int quoted = (int)XP_MIN(length, (size_t)LONGEST_QUOTATION);
	uint32_t code;

	if (strcspn(word, "0123456789" SEPARATORS) >= length)
		return NULL;
	for (size_t i = 0; i < length; i++) {
		if (isascii(word[i]) || !xp_utf8_decode(word + i, &code))
			continue;
		for (size_t j = 0; j < XP_ARRAY_SIZE(look_alikes); j++)
			if (code == look_alikes[j].code)
				return xp_error_remedy(
					xp_error_new("'%.*s' is not a number: it has %s", quoted,
						     word, look_alikes[j].name),
					"%s", look_alikes[j].remedy);
		if (!parsed && is_punctuation(code))
			return xp_error_remedy(
				xp_error_new("'%.*s' is not a number: it has the character U+%04X",
					     quoted, word, code),
				"write it in ASCII, with no grouping of digits");
	}
	return NULL;
}

static bool is_unit(const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		const unsigned char character = (unsigned char)text[i];

		if (!isalpha(character) && character < 0x80 && character != '%' &&
		    (character != '/' || i == 0))
			return false;
	}
	return true;
}

/* The unit may be attached, or be the next word of the line. */
static bool take_unit(struct number *number)
{
	const bool attached = *number->end && !is_one_of(*number->end, SEPARATORS);
	const char *unit = number->end + strspn(number->end, " \t");
	const size_t length = strcspn(unit, SEPARATORS);

	if (!is_unit(unit, length) || length >= sizeof(number->sample.unit))
		return !attached;
	if (attached)
		number->end += length;
	if (attached || !unit[length] || unit[length] == '\n')
		memcpy(number->sample.unit, unit, length);
	return true;
}

static bool parse_word(const char *word, size_t length, struct number *number)
{
	const char *equals = memchr(word, '=', length);

	*number = (struct number){ .start = word, .end = word + length };
	if (equals) {
		number->label_length = (size_t)(equals - word);
		length -= number->label_length + 1;
		word = equals + 1;
	}
	for (size_t i = 0; i < XP_ARRAY_SIZE(absences); i++) {
		if (length == strlen(absences[i].word) && xp_skip_prefix(word, absences[i].word)) {
			number->sample.absent = absences[i].reason;
			return true;
		}
	}
	number->end = xp_decimal_parse(word, &number->sample.value);
	if (!number->end)
		return false;
	/* As in /proc/loadavg. */
	if (number->end[0] == '/' && isdigit((unsigned char)number->end[1])) {
		number->end++;
		return true;
	}
	return take_unit(number);
}

/* A command name in /proc/PID/stat may hold digits, blanks and parentheses. */
static const char *skip_parentheses(const char *text, const char **unclosed_until)
{
	if (text < *unclosed_until)
		return text + 1;
	*unclosed_until = strchrnul(text, '\n');

	const char *close = memrchr(text, ')', (size_t)(*unclosed_until - text));

	return close ? close + 1 : text + 1;
}

static struct xp_error *find_numbers(const char *text, struct numbers *numbers)
{
	const char *unclosed_until = text;

	while (*(text += strspn(text, SEPARATORS))) {
		if (*text == '(') {
			text = skip_parentheses(text, &unclosed_until);
			continue;
		}
		const size_t length = strcspn(text, SEPARATORS);
		struct number number;
		const bool parsed = length <= LONGEST_WORD && parse_word(text, length, &number);

		XP_TRY(check_characters(text, length, parsed));
		if (!parsed) {
			text += length;
			continue;
		}
		if (numbers->count == MOST_NUMBERS)
			return xp_error_remedy(
				xp_error_new("it holds more than %d numbers", MOST_NUMBERS),
				"pick a line with key=WORD");
		xp_vec_push(numbers, number);
		text = number.end;
	}
	return NULL;
}

/* A comma between digits separates fields only where nothing else on that line does. */
static struct xp_error *check_commas(const struct xp_file_event *event,
				     const struct numbers *numbers)
{
	const struct number *comma = NULL;
	bool other_separator = false;

	for (size_t i = 1; i < numbers->count; i++) {
		const struct number *before = &numbers->items[i - 1], *after = &numbers->items[i];

		if (*before->end == ',' && after->start == before->end + 1 && !after->label_length)
			comma = comma ? comma : before;
		else if (!memchr(before->end, '\n', (size_t)(after->start - before->end)))
			other_separator |= *before->end != ',';
	}
	if (!comma || (event->field && !other_separator))
		return NULL;
	return xp_error_remedy(
		xp_error_new("the comma in '%.*s' is ambiguous", quotation_length(comma->start),
			     comma->start),
		"write numbers with a decimal point and no grouping (1.5, 1500), or add field=N to "
		"pick from a list that only commas separate");
}

static struct xp_error *select_by_label(const char *label, const struct numbers *numbers,
					struct xp_file_sample *sample)
{
	XP_AUTO_BUF struct xp_buf labels = { 0 };

	XP_VEC_FOREACH(number, numbers) {
		if (number->label_length == strlen(label) && xp_skip_prefix(number->start, label)) {
			if (number->end[0] == ',' && isdigit((unsigned char)number->end[1]))
				return check_commas(&(struct xp_file_event){ 0 }, numbers);
			*sample = number->sample;
			return NULL;
		}
		if (number->label_length && labels.size < (size_t)4 * LONGEST_QUOTATION)
			xp_buf_printf(&labels, " %.*s", (int)number->label_length, number->start);
	}
	struct xp_error *error = xp_error_new("found no '%s=' with a number", label);

	return labels.size ? xp_error_remedy(error, "the fields are:%s", labels.data)
			   : xp_error_remedy(error, "write field=N for the Nth number");
}

static struct xp_error *select_only(const struct xp_file_event *event, const char *text,
				    const struct numbers *numbers, struct xp_file_sample *sample)
{
	const bool labelled =
		numbers->count && numbers->items[0].start != text + strspn(text, SEPARATORS);

	if (!numbers->count)
		return xp_error_new("'%.*s' is not a number", quotation_length(text), text);
	if (labelled && !event->key)
		return xp_error_remedy(
			xp_error_new("it starts with '%.*s', not with a number",
				     quotation_length(text), text),
			"add key=WORD for the number after a word, or field=N for the Nth number");
	if (labelled || numbers->count > 1)
		return xp_error_remedy(xp_error_new("'%.*s' %s", quotation_length(text), text,
						    labelled ? "does not start with a number"
							     : "is the start of several numbers"),
				       "add field=N for the Nth number, from 1 to %zu%s",
				       numbers->count,
				       numbers->items[0].label_length ? ", or field=NAME" : "");
	*sample = numbers->items[0].sample;
	return NULL;
}

/* Ends the text at the key's line, and returns what follows the key there. */
static char *find_key(char *text, const char *key)
{
	for (char *at = text; (at = strstr(at, key)); at++) {
		char *rest = at + strlen(key);

		if ((at > text && !is_one_of(at[-1], SEPARATORS)) ||
		    (*rest && !is_one_of(*rest, SEPARATORS ":=")))
			continue;
		*strchrnul(rest, '\n') = '\0';
		rest += strspn(rest, BLANKS QUOTES);
		return xp_trim(rest + is_one_of(*rest, ":=,;"));
	}
	return NULL;
}

static struct xp_error *missing_key(char *text, const char *key)
{
	struct xp_suggestion suggestion = xp_suggestion_for(key);
	struct xp_error *error = xp_error_new("no line has the word '%s'", key);

	for (const char *word; (word = strsep(&text, SEPARATORS ":="));)
		if (*word && strlen(word) <= LONGEST_QUOTATION)
			xp_suggestion_offer(&suggestion, word);
	return suggestion.best ? xp_error_remedy(error, "did you mean key=%s?", suggestion.best)
			       : error;
}

struct xp_error *xp_file_select(const struct xp_file_event *event, char *text,
				struct xp_file_sample *sample)
{
	XP_AUTO_VEC struct numbers numbers = { 0 };

	text = xp_trim(text);
	*sample = (struct xp_file_sample){ .absent = "it is empty" };
	if (!*text)
		return NULL;
	const char *part = event->key ? find_key(text, event->key) : text;

	if (!part)
		return missing_key(text, event->key);
	XP_TRY(find_numbers(part, &numbers));
	if (event->field_name)
		return select_by_label(event->field_name, &numbers, sample);
	XP_TRY(check_commas(event, &numbers));
	if (!event->field)
		return select_only(event, part, &numbers, sample);
	if (event->field > numbers.count)
		return xp_error_new("there is no field %u: '%.*s' has %zu number%s", event->field,
				    quotation_length(part), part, numbers.count,
				    numbers.count == 1 ? "" : "s");
	*sample = numbers.items[event->field - 1].sample;
	return NULL;
}
