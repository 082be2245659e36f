#include "xperf/profile/stored.h"

#include <inttypes.h>

#define LAYOUT_VERSION 1

static char *key_of(const struct xp_binary_identity *binary)
{
	if (binary->build_id.size)
		return xp_format("%s %s", xp_build_id_format(&binary->build_id).text, binary->path);
	return xp_format("%" PRIx64 ":%" PRIx64 ":%" PRIx64 " %s", binary->device, binary->inode,
			 binary->inode_generation, binary->path);
}

static void encode(struct xp_buf *records, const struct xp_buf *payload)
{
	xp_message_encode(records, &(struct xp_message){ XP_MESSAGE_SYMBOLS, LAYOUT_VERSION,
							 payload->data, payload->size });
}

void xp_stored_announce(struct xp_buf *records)
{
	encode(records, &(struct xp_buf){ 0 });
}

void xp_stored_encode(struct xp_buf *records, const struct xp_binary_identity *binary,
		      const struct xp_code_ranges *symbols)
{
	XP_AUTO_FREE char *key = key_of(binary);
	XP_AUTO_BUF struct xp_buf payload = { 0 };

	if (!symbols->count)
		return;
	xp_buf_append(&payload, key, strlen(key) + 1);
	XP_VEC_FOREACH(symbol, symbols) {
		xp_buf_u64(&payload, symbol->time);
		xp_buf_u64(&payload, symbol->start);
		xp_buf_u64(&payload, symbol->size);
		xp_buf_append(&payload, symbol->name, strlen(symbol->name) + 1);
	}
	encode(records, &payload);
}

void xp_stored_init(struct xp_stored *stored, const struct xp_recording *recording)
{
	*stored = (struct xp_stored){ .recording = recording };
}

void xp_stored_deinit(struct xp_stored *stored)
{
	XP_VEC_FOREACH(binary, &stored->binaries) {
		xp_vec_deinit(&binary->fresh);
		xp_vec_deinit(&binary->loads);
	}
	xp_vec_deinit(&stored->binaries);
	xp_strpool_deinit(&stored->keys);
}

static void decode(struct xp_stored *stored, struct xp_cursor payload)
{
	const uint32_t index = xp_strpool_intern(&stored->keys, xp_cursor_string(&payload));

	if (index == stored->binaries.count)
		xp_vec_push(&stored->binaries, { 0 });
	struct xp_stored_binary *binary = &stored->binaries.items[index];

	while (payload.left) {
		struct xp_code_range symbol;

		symbol.time = xp_cursor_u64(&payload);
		symbol.start = xp_cursor_u64(&payload);
		symbol.size = xp_cursor_u64(&payload);
		symbol.name = xp_cursor_string(&payload);

		struct xp_code_ranges *list = symbol.time ? &binary->loads : &binary->fresh;

		if (!payload.overrun && symbol.start + symbol.size > symbol.start)
			xp_vec_push(list, symbol);
	}
}

void xp_stored_update(struct xp_stored *stored)
{
	const struct xp_symbol_messages *messages = &stored->recording->symbols;

	if (messages->all.count && !messages->final && messages->read_ahead)
		messages->read_ahead(messages->context);
	while (stored->messages_read < messages->all.count) {
		const struct xp_message *message = &messages->all.items[stored->messages_read++];

		if (message->version == LAYOUT_VERSION && message->size)
			decode(stored, xp_cursor_over(message->bytes, message->size));
	}
}

struct xp_stored_binary *xp_stored_find(struct xp_stored *stored,
					const struct xp_binary_identity *binary)
{
	XP_AUTO_FREE char *key = key_of(binary);
	const uint32_t index = xp_strpool_find(&stored->keys, key);

	return index == XP_NOT_FOUND ? NULL : &stored->binaries.items[index];
}

static int widest_first(const void *left, const void *right)
{
	const struct xp_code_range *a = left, *b = right;

	return XP_COMPARE(b->size, a->size);
}

void xp_stored_supply(struct xp_stored *stored, struct xp_binary *binary)
{
	const struct xp_binary_identity *identity = xp_binary_identity(binary);
	struct xp_stored_binary *found = xp_stored_find(stored, identity);

	if (!found || xp_binary_is_given(binary))
		return;
	if (identity->kind == XP_BINARY_JIT) {
		/* They are kept for the next call, as a later symbol may overlap them. */
		xp_binary_supply_untimed(binary, &found->fresh);
		return;
	}
	/* The latest wins, and that should be the innermost. */
	xp_vec_sort(&found->fresh, widest_first);
	XP_VEC_FOREACH(symbol, &found->fresh)
		(stored->recording->file.number ? xp_binary_supply_once : xp_binary_supply)(
			binary, symbol->start, symbol->size, symbol->name);
	xp_vec_deinit(&found->fresh);
}
