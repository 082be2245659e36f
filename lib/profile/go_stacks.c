#include "go_stacks.h"

#include "xperf/base/map.h"
#include "xperf/profile/at_hand.h"
#include "xperf/symbol/frame_rule.h"
#include "xperf/symbol/go.h"

enum language {
	NOT_ASKED,
	GO,
	OTHER
};

enum role {
	NOT_IN_GO,
	ORDINARY,
	BEGINS_STACK,
	CALLED_BY_C
};

struct frame_key {
	uint64_t object, offset;
};

struct xp_go_stacks {
	XP_VEC(uint8_t) languages; /* by object */
	XP_MAP(struct frame_key, uint8_t) roles;
};

bool xp_function_begins_go_stack(const char *name)
{
	static const char *const firsts[] = { "runtime.goexit", "runtime.mstart", "runtime.rt0_go",
					      "runtime.mcall", "runtime.morestack" };

	/* Older recordings store the names of ELF symbols. */
	for (size_t i = 0; i < XP_ARRAY_SIZE(firsts); i++)
		if (xp_is_spelling_of(name, firsts[i]))
			return true;
	return false;
}

static enum language language_of(struct xp_objects *objects, struct xp_frame frame)
{
	struct xp_binary *binary = objects->all.items[frame.object].identity.kind == XP_BINARY_FILE
					   ? xp_objects_binary(objects, frame.object)
					   : NULL;
	bool is_go;

	if (!binary)
		return OTHER;
	if (xp_binary_peek_go(binary, &is_go))
		return is_go ? GO : OTHER;
	/* Without the file, stored names tell: each of Go's begins with a package and a dot. */
	xp_stored_update(&objects->stored);
	const struct xp_symbol *symbol =
		objects->stored.messages_read ? xp_objects_symbol(objects, frame) : NULL;

	return symbol && strchr(symbol->linkage_name, '.') ? GO : OTHER;
}

static enum role find_role(struct xp_objects *objects, struct xp_frame frame)
{
	const struct xp_symbol *symbol = xp_objects_symbol(objects, frame);

	if (symbol && xp_function_begins_go_stack(symbol->linkage_name))
		return BEGINS_STACK;
	return symbol && !strcmp(symbol->linkage_name, "crosscall2") ? CALLED_BY_C : ORDINARY;
}

static enum role look_up_role(struct xp_chain *chain, struct xp_frame frame)
{
	struct xp_objects *objects = &chain->machine->objects;
	const struct frame_key key = { frame.object, frame.offset };

	if (!chain->go_stacks)
		chain->go_stacks = XP_NEW(struct xp_go_stacks);
	struct xp_go_stacks *known = chain->go_stacks;

	while (known->languages.count <= frame.object)
		xp_vec_push(&known->languages, NOT_ASKED);
	uint8_t *language = &known->languages.items[frame.object];

	if (*language == NOT_ASKED)
		*language = language_of(objects, frame);
	if (*language != GO)
		return NOT_IN_GO;
	return xp_objects_have(objects, frame, XP_NEED_NAMES)
		       ? *xp_map_get_or_add(&known->roles, key, find_role(objects, frame))
		       : ORDINARY;
}

static inline enum role role_of(struct xp_chain *chain, size_t link)
{
	const struct xp_frame frame = chain->links.items[link].frame;
	const struct xp_go_stacks *known = chain->go_stacks;

	if (XP_LIKELY(known && frame.object < known->languages.count &&
		      known->languages.items[frame.object] == OTHER))
		return NOT_IN_GO;
	return look_up_role(chain, frame);
}

bool xp_chain_end_go_stack(struct xp_chain *chain)
{
	for (size_t i = 0; i < chain->links.count; i++) {
		if (role_of(chain, i) == BEGINS_STACK) {
			chain->links.count = i + 1;
			chain->cut = XP_CUT_NONE;
			return true;
		}
	}
	return false;
}

bool xp_chain_ends_within_go(struct xp_chain *chain)
{
	return role_of(chain, chain->links.count - 1) == ORDINARY;
}

bool xp_chain_is_at_go_callback(struct xp_chain *chain)
{
	return chain->cut == XP_CUT_FRAME_POINTER &&
	       role_of(chain, chain->links.count - 1) == CALLED_BY_C;
}

void xp_go_stacks_forget(struct xp_go_stacks *stacks, const struct xp_objects *objects)
{
	for (size_t object = 0; object < stacks->languages.count; object++)
		if (xp_object_is_forgotten(objects, object))
			stacks->languages.items[object] = NOT_ASKED;
	xp_map_clear(&stacks->roles);
}

void xp_go_stacks_destroy(struct xp_go_stacks *stacks)
{
	if (!stacks)
		return;
	xp_vec_deinit(&stacks->languages);
	xp_map_deinit(&stacks->roles);
	free(stacks);
}
