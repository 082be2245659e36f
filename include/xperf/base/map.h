/*
 * Typed hash maps. A zeroed one is empty.
 *
 *	XP_MAP(uint32_t, struct task) tasks = { 0 };		an anonymous type
 *	XP_MAP_TYPE(xp_tasks, uint32_t, struct task);		struct xp_tasks, for passing around
 *
 * A key is an integer, a pointer or a struct without padding. The values lie in `items` in order of
 * arrival, so XP_VEC_FOREACH walks them. Adding or removing moves them: the last value takes
 * the index of a removed one. The macros take a pointer to the map and evaluate it more than once.
 */
#pragma once

#include "xperf/base/keyset.h"
#include "xperf/base/vec.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses */
#define XP_MAP_TYPE(name, key_type, value_type)                     \
	struct name {                                               \
		value_type *items;                                  \
		size_t count;                                       \
		size_t capacity;                                    \
		struct xp_keyset keys;                              \
		union {                                             \
			uint64_t words[(sizeof(key_type) + 7) / 8]; \
			key_type key;                               \
		} * layout; /* never set: it carries the type */    \
	}
#define XP_MAP(key_type, value_type) XP_MAP_TYPE(, key_type, value_type)

/* Walks the values from the last, so that the loop may remove the one that it is at. */
#define XP_MAP_FOREACH_REVERSE(item, map)                                      \
	for (__auto_type item = (map)->count ? &xp_vec_last(map) : NULL; item; \
	     item = item > (map)->items ? item - 1 : NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

#define XP_MAP_WIDTH(map) XP_ARRAY_SIZE((map)->layout->words)

/* Calls a function of keyset.h with the key, padded with zeros to whole words. */
#define XP_MAP_CALL(function, map, ...)                                     \
	({                                                                  \
		const __typeof__((map)->layout->key) xp_key_ = __VA_ARGS__; \
		uint64_t xp_words_[XP_MAP_WIDTH(map)] = { 0 };              \
		memcpy(xp_words_, &xp_key_, sizeof(xp_key_));               \
		function(&(map)->keys, xp_words_, XP_MAP_WIDTH(map));       \
	})

/* The key's value, or NULL. */
#define xp_map_find(map, ...)                                                             \
	({                                                                                \
		const uint32_t xp_found_ = XP_MAP_CALL(xp_keyset_find, map, __VA_ARGS__); \
		xp_found_ < (map)->count ? &(map)->items[xp_found_] : NULL;               \
	})

/* The key's value, which is added as zeros if there is none. */
#define xp_map_get(map, ...)                                                                \
	({                                                                                  \
		const uint32_t xp_index_ = XP_MAP_CALL(xp_keyset_intern, map, __VA_ARGS__); \
		if (XP_UNLIKELY(xp_index_ >= (map)->count))                                 \
			xp_vec_resize(map, (size_t)xp_index_ + 1);                          \
		&(map)->items[xp_index_];                                                   \
	})

/* The key's value; if there is none, the last argument is evaluated and added. */
#define xp_map_get_or_add(map, key, ...)                                            \
	({                                                                          \
		const uint32_t xp_index_ = XP_MAP_CALL(xp_keyset_intern, map, key); \
		if (XP_UNLIKELY(xp_index_ >= (map)->count))                         \
			xp_vec_push(map, __VA_ARGS__);                              \
		&(map)->items[xp_index_];                                           \
	})

/* These two take a pointer to a value in the map. */
#define xp_map_key(map, item)                                                                 \
	({                                                                                    \
		__typeof__(*(map)->layout) xp_stored_;                                        \
		memcpy(&xp_stored_,                                                           \
		       xp_keyset_key(&(map)->keys, (item) - (map)->items, XP_MAP_WIDTH(map)), \
		       sizeof(xp_stored_));                                                   \
		xp_stored_.key;                                                               \
	})
#define xp_map_remove(map, item)                                                  \
	({                                                                        \
		const size_t xp_removed_ = (item) - (map)->items;                 \
		xp_keyset_remove(&(map)->keys, xp_removed_, XP_MAP_WIDTH(map));   \
		(void)((map)->items[xp_removed_] = (map)->items[--(map)->count]); \
	})

/* Forgets the entries and keeps the memory. */
#define xp_map_clear(map) (xp_keyset_clear(&(map)->keys), (void)((map)->count = 0))
#define xp_map_deinit(map) (xp_keyset_deinit(&(map)->keys), xp_vec_deinit(map))
