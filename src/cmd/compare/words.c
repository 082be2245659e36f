/* A command as typed to its words. Only what is more than words and quotes gets a shell. */
#include "cmd/compare/compare.h"

#define BLANKS " \t"

static bool is_shell_word(const char *word)
{
	static const char *const own[] = {
		"!",	".",	  ":",	    "alias", "case",  "cd",   "command", "eval",
		"exec", "exit",	  "export", "for",   "if",    "read", "set",	 "trap",
		"type", "ulimit", "umask",  "unset", "until", "wait", "while",
	};

	for (size_t i = 0; i < XP_ARRAY_SIZE(own); i++)
		if (!strcmp(word, own[i]))
			return true;
	/* An assignment. */
	return word[strcspn(word, "=/")] == '=';
}

/* Returns what follows the word, or NULL if it takes a shell to read it. */
static const char *read_word(const char *at, struct xp_buf *word)
{
	if (strchr("#~", *at))
		return NULL;
	for (char quote = 0; quote || (*at && !strchr(BLANKS, *at)); at++) {
		const char *special = quote == '\'' ? "" : quote ? "$`\\" : "$`\\|&;<>()*?[{\n";

		if (!*at || strchr(special, *at))
			return NULL;
		if (*at == quote)
			quote = 0;
		else if (!quote && strchr("'\"", *at))
			quote = *at;
		else
			xp_buf_append(word, at, 1);
	}
	return at;
}

static bool split_plainly(const char *at, struct xp_strings *words)
{
	while (*(at += strspn(at, BLANKS))) {
		XP_AUTO_BUF struct xp_buf word = { 0 };

		at = read_word(at, &word);
		if (!at)
			return false;
		xp_vec_push(words, xp_strdup(xp_buf_text(&word)));
	}
	return words->count && !is_shell_word(words->items[0]);
}

bool xp_split_command(const char *text, struct xp_strings *words)
{
	const bool needs_shell = !split_plainly(text, words);

	if (needs_shell) {
		xp_strings_deinit(words);
		xp_vec_push(words, xp_strdup("/bin/sh"));
		xp_vec_push(words, xp_strdup("-c"));
		xp_vec_push(words, xp_strdup(text));
	}
	xp_vec_push(words, NULL);
	words->count--;
	return needs_shell;
}
