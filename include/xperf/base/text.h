/* Strings and numbers as text. Nothing here depends on the locale. */
#pragma once

#include "xperf/base/buf.h"
#include "xperf/base/error.h"

/* What follows the prefix, or NULL if the text does not start with it. */
const char *xp_skip_prefix(const char *text, const char *prefix);
bool xp_has_suffix(const char *text, const char *suffix);
const char *xp_path_basename(const char *path);
/* Cuts trailing white space in place and returns the first character that is not. */
char *xp_trim(char *text);

/* An empty environment variable counts as unset. */
const char *xp_getenv(const char *name, const char *otherwise);

/* The decimal number after a label, as in files of /proc; 0 without the label or a text. */
uint64_t xp_number_after(const char *text, const char *label);
/* The whole text as decimal or 0x hexadecimal; a leading 0 does not mean octal. */
XP_MUST_USE bool xp_parse_u64(const char *text, uint64_t *out);
XP_MUST_USE bool xp_parse_i64(const char *text, int64_t *out);
/* Finite values only. */
XP_MUST_USE bool xp_parse_double(const char *text, double *out);

/* The length of the valid UTF-8 character that starts the string, or 0. */
size_t xp_utf8_decode(const char *text, uint32_t *code_point);

/*
 * Turns a file's bytes into UTF-8 with LF line ends, in place. They are UTF-8, or UTF-16 if a BOM
 * says so; nothing is guessed. Fails on a NUL, unless it is the last character.
 */
XP_MUST_USE struct xp_error *xp_text_decode(struct xp_buf *text);

/* Finds the known name nearest to a mistyped one, among those that it is offered. */
struct xp_suggestion {
	const char *typed;
	const char *best; /* NULL while nothing is near; points to what was offered */
	size_t distance;
};

struct xp_suggestion xp_suggestion_for(const char *typed);
void xp_suggestion_offer(struct xp_suggestion *suggestion, const char *name);
