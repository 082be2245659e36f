#include "fetch.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "xperf/base/text.h"

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct xp_argument xp_argument_split(const char *text)
{
	const size_t name_length = strspn(text, WORD);
	struct xp_argument argument = { 0 };

	if (text[name_length] == '=') {
		argument.name = xp_strndup(text, name_length);
		text += name_length + 1;
	}
	const char *colon = strrchr(text, ':');

	if (colon && !strchr(colon, '"'))
		argument.type = xp_strdup(colon + 1);
	argument.expression =
		xp_strndup(text, argument.type ? (size_t)(colon - text) : strlen(text));
	return argument;
}

void xp_argument_deinit(struct xp_argument *argument)
{
	free(argument->name);
	free(argument->expression);
	free(argument->type);
}

bool xp_argument_is_raw(const struct xp_argument *argument)
{
	const char *text = argument->expression;

	return *text && strchr("%$@+-\\", *text) && strcmp(text, "$vars") != 0 &&
	       strcmp(text, "$params") != 0 && !xp_skip_prefix(text, "$retval->") &&
	       !xp_skip_prefix(text, "$retval[");
}

char *xp_fetch_source(const struct xp_fetch_site *site, struct xp_storage storage)
{
	const struct xp_probed_facts *facts = xp_probed_facts(site->probed);
	const struct xp_probing *probing = xp_probing_of(facts->arch);
	const struct xp_point *point = site->point;

	if (storage.kind == XP_STORED_AS_RESULT && !site->at_return)
		return xp_strdup("$retval");
	if (storage.kind == XP_STORED_AS_CONSTANT)
		return xp_format("\\%" PRId64, storage.offset);
	/* The kernel adds this to where the file would start if it were mapped as the code is. */
	if (storage.kind == XP_STORED_AT_ADDRESS && facts->path)
		return xp_format("@+%" PRId64, (int64_t)((uint64_t)storage.offset - point->address +
							 point->offset));
	if (storage.kind == XP_STORED_AT_ADDRESS)
		return xp_format("@%s%+" PRId64, xp_probed_reference(site->probed),
				 (int64_t)((uint64_t)storage.offset -
					   xp_probed_reference_address(site->probed)));
	if (!storage.kind || !probing || storage.number >= probing->register_count)
		return NULL;
	const char *name =
		probing->register_names[storage.kind == XP_STORED_AS_RESULT ? probing->result
									    : storage.number];

	return storage.kind == XP_STORED_IN_MEMORY
		       ? xp_format("%+" PRId64 "(%%%s)", storage.offset, name)
		       : xp_format("%%%s", name);
}

/* SIZE@OPERAND, where a negative size means a signed value. Arm's operands have blanks. */
static struct xp_marker_argument read_marker_argument(const struct xp_fetch_site *site,
						      const char *text)
{
	const struct xp_probing *probing = xp_probing_of(xp_probed_facts(site->probed)->arch);
	struct xp_marker_argument argument = { .type = "u64" };
	XP_AUTO_FREE char *symbol = NULL;
	const char *at = strchr(text, '@');
	const long size = at ? strtol(text, NULL, 10) : 8;

	if (!probing || size < -8 || size > 8 || __builtin_popcountl(labs(size)) != 1)
		return argument;
	snprintf(argument.type, sizeof(argument.type), "%c%d", size < 0 ? 's' : 'u',
		 (int)labs(size) * 8);
	argument.storage = probing->parse_operand(at ? at + 1 : text, &symbol);
	if (argument.storage.kind == XP_STORED_AT_ADDRESS) {
		const uint64_t address = xp_probed_variable_address(site->probed, symbol);

		argument.storage.offset = (int64_t)((uint64_t)argument.storage.offset + address);
		argument.storage.kind = address ? XP_STORED_AT_ADDRESS : XP_STORED_NOWHERE;
	}
	return argument;
}

void xp_fetch_site_read_marker(struct xp_fetch_site *site, const char *arguments)
{
	site->is_marker = true;
	while (*(arguments += strspn(arguments, " "))) {
		size_t length = strcspn(arguments, " [");

		if (arguments[length] == '[')
			length += strcspn(arguments + length, "]");
		length += strcspn(arguments + length, " ");
		XP_AUTO_FREE char *text = xp_strndup(arguments, length);

		xp_vec_push(&site->marker_arguments, read_marker_argument(site, text));
		arguments += length;
	}
}

static struct xp_error *numbered_argument(const struct xp_fetch_site *site, uint64_t number,
					  struct xp_fetch *fetch, char **out)
{
	const struct xp_probed_facts *facts = xp_probed_facts(site->probed);

	if (site->is_marker) {
		if (!number || number > site->marker_arguments.count)
			return xp_error_new("the marker has %zu arguments",
					    site->marker_arguments.count);
		const struct xp_marker_argument *own = &site->marker_arguments.items[number - 1];

		fetch->type = fetch->type ?: xp_strdup(own->type);
		*out = xp_fetch_source(site, own->storage);
		return *out ? NULL : xp_error_new("it lies where the kernel cannot fetch it");
	}
	if (site->after_return && !facts->path) {
		*out = xp_format("$arg%" PRIu64, number);
		return NULL;
	}
	if (facts->is_go)
		return xp_error_remedy(xp_error_new("Go passes arguments in its own way"),
				       "give the argument's name");
	if (site->after_return || site->at_return || !number || number > UINT8_MAX ||
	    (site->point->symbol && !site->point->at_entry && !site->point->past_prologue))
		return xp_error_new(
			"arguments are numbered from 1, and only at a function's entry");
	struct xp_storage storage = xp_argument_storage(facts->arch, (unsigned int)number - 1);

	if (storage.kind == XP_STORED_IN_MEMORY && site->point->past_prologue) {
		const int64_t above = storage.offset - facts->arch->instructions->pushed_by_call;

		storage = xp_point_frame(site->probed, site->point);
		storage.offset += above;
	}
	*out = xp_fetch_source(site, storage);
	return *out ? NULL : xp_error_new("xperf does not know where this architecture passes it");
}

struct xp_error *xp_fetch_check_result(const struct xp_fetch_site *site)
{
	if (!site->after_return && !site->at_return)
		return xp_error_remedy(xp_error_new("only a return has a result"),
				       "probe FUNCTION%%return, or give -e a uretprobe");
	if (site->point->is_tail_call)
		return xp_error_remedy(xp_error_new("the result comes from a tail call"),
				       "probe the return of the function that it jumps to");
	const struct xp_data_type *type = xp_probed_facts(site->probed)->path
						  ? xp_point_result_type(site->probed, site->point)
						  : NULL;

	return type && xp_type_is_float(type)
		       ? xp_error_new("the kernel cannot fetch a floating-point result")
		       : NULL;
}

/* The innermost part of a raw argument, such as %rdi in +8(%rdi). */
static struct xp_error *translate(const struct xp_fetch_site *site, const char *word,
				  struct xp_fetch *fetch, char **out)
{
	const struct xp_probed_facts *facts = xp_probed_facts(site->probed);
	const struct xp_probing *probing = xp_probing_of(facts->arch);
	const int found = *word == '%' && probing ? probing->find_register(word + 1) : -1;
	const char *digits = xp_skip_prefix(word + (*word == '$'), "arg");
	uint64_t number;

	if (digits && xp_parse_u64(digits, &number))
		return numbered_argument(site, number, fetch, out);
	if (found >= 0) {
		*out = xp_format("%%%s", probing->register_names[found]);
	} else if (!strcmp(word, "$retval")) {
		XP_TRY(xp_fetch_check_result(site));
		*out = xp_fetch_source(site, (struct xp_storage){ .kind = XP_STORED_AS_RESULT });
	} else if (*word == '@' && facts->path &&
		   (isalpha((unsigned char)word[1]) || word[1] == '_')) {
		const uint64_t address = xp_probed_variable_address(site->probed, word + 1);

		if (!address)
			return xp_error_new("%s has no such global variable", facts->path);
		*out = xp_fetch_source(
			site, (struct xp_storage){ XP_STORED_AT_ADDRESS, 0, (int64_t)address });
	}
	*out = *out ?: xp_strdup(word);
	return NULL;
}

static struct xp_error *fetch_raw(const struct xp_fetch_site *site, const char *text,
				  struct xp_fetch *fetch)
{
	const char *open = *text == '\\' ? NULL : strrchr(text, '('),
		   *start = open ? open + 1 : text;
	XP_AUTO_FREE char *word = xp_strndup(start, open ? strcspn(start, ")") : strlen(start));
	XP_AUTO_FREE char *inner = NULL;
	const bool is_typed = fetch->type;

	XP_TRY(translate(site, word, fetch, &inner));
	if (open && !is_typed)
		free(XP_TAKE(fetch->type));
	if (!fetch->name && !open && xp_skip_prefix(word + (*word == '$'), "arg"))
		fetch->name = xp_strdup(word + (*word == '$'));
	/* The kernel takes a string's address from a place in memory, not from a value. */
	if (!open && xp_is_string_type(fetch->type) && !strchr("@\\", *word) &&
	    strcasecmp(word, "$comm") != 0)
		fetch->source = xp_format("+0(%s)", inner);
	else
		fetch->source = xp_format("%.*s%s%s", (int)(start - text), text, inner,
					  start + strlen(word));
	return NULL;
}

struct xp_fetch xp_fetch_argument(const struct xp_fetch_site *site, const char *text,
				  bool type_in_name)
{
	XP_AUTO(xp_argument_deinit) struct xp_argument argument = xp_argument_split(text);
	struct xp_fetch fetch = { .name = xp_strdup_or_null(argument.name),
				  .type = xp_strdup_or_null(argument.type) };
	const bool is_raw = xp_argument_is_raw(&argument) ||
			    (site->is_marker && xp_skip_prefix(argument.expression, "arg") &&
			     isdigit((unsigned char)argument.expression[3]));

	if (type_in_name && !is_raw && !fetch.name && fetch.type &&
	    !argument.expression[strspn(argument.expression, WORD)])
		fetch.name = xp_probe_name(text, XP_LONGEST_FIELD);
	fetch.problem = xp_error_context(is_raw ? fetch_raw(site, argument.expression, &fetch)
						: xp_fetch_variable(site, &argument, &fetch),
					 "cannot fetch '%s'", argument.expression);
	return fetch;
}

struct xp_error *xp_fetch_expand(const struct xp_fetch_site *site,
				 const struct xp_strings *arguments, struct xp_strings *out)
{
	XP_VEC_FOREACH(text, arguments) {
		const bool all = !strcmp(*text, "$vars");
		XP_AUTO_VEC struct xp_variables variables = { 0 };

		if (!all && strcmp(*text, "$params") != 0) {
			xp_vec_push(out, xp_strdup(*text));
			continue;
		}
		XP_TRY(xp_probe_variables(site->probed, site->point, site->function, &variables));
		XP_VEC_FOREACH(variable, &variables) {
			const enum xp_type_kind kind =
				variable->type ? variable->type->kind : XP_TYPE_NUMBER;
			XP_AUTO_FREE char *source =
				xp_fetch_source(site, variable->pieces->storage);

			if (variable->piece_count && source && (variable->is_parameter || all) &&
			    !variable->is_global && !xp_strings_contain(out, variable->name) &&
			    (kind == XP_TYPE_NUMBER || kind == XP_TYPE_POINTER))
				xp_vec_push(out, xp_strdup(variable->name));
		}
	}
	return NULL;
}
