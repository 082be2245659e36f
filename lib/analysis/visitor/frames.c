/* Names a frame when it is first met, and counts the names and outer frames that are missing. */
#include "state.h"
#include "xperf/base/text.h"
#include "xperf/profile/runtimes.h"
#include "xperf/symbol/go.h"
#include "xperf/symbol/source.h"
#include "xperf/system/python.h"

static const struct xp_object *object_of(const struct xp_visitor *visitor, uint32_t index)
{
	return visitor->machine ? &visitor->machine->objects.all.items[index]
				: &visitor->state->handed.objects.items[index].object;
}

static struct xp_binary *binary_of(const struct xp_visitor *visitor, uint32_t index)
{
	return visitor->machine ? xp_objects_binary(&visitor->machine->objects, index)
				: object_of(visitor, index)->binary;
}

static const struct xp_symbol *symbol_at(const struct xp_visitor *visitor, struct xp_frame frame)
{
	if (visitor->machine)
		return xp_objects_symbol(&visitor->machine->objects, frame);

	struct xp_binary *binary = binary_of(visitor, frame.object);

	return binary ? xp_binary_symbol(binary, frame.offset) : NULL;
}

/* As perf gives it. */
static const char *path_of(struct xp_visitor *visitor, uint32_t index)
{
	const struct xp_object *object = object_of(visitor, index);
	struct xp_buf *path = &visitor->state->path;

	if (index < XP_OBJECT_FIRST_MAPPED || object->identity.kind == XP_BINARY_ANONYMOUS)
		return object->name;
	if (object->identity.kind != XP_BINARY_JIT)
		return object->identity.path;
	xp_buf_resize(path, 0);
	xp_buf_printf(path, "/tmp/perf-%d.map", (int)object->identity.pid);
	return path->data;
}

static void add_functions(struct xp_named_frame *named, struct xp_binary *binary, uint64_t offset,
			  const char *symbol)
{
	struct xp_source_frames source = { 0 };

	if (binary && named->style & XP_STYLE_LINES)
		source = xp_binary_source(binary, offset);
	else if (binary && named->style & XP_STYLE_INLINED)
		source = xp_binary_functions(binary, offset);
	const size_t count = named->style & XP_STYLE_INLINED ? XP_MAX(source.count, 1) : 1;

	named->functions.count = 0;
	xp_vec_resize(&named->functions, count);
	for (size_t i = 0; i < count && i < source.count; i++) {
		const struct xp_source_frame *frame = &source.frames[i];

		named->functions.items[i] =
			(struct xp_named_function){ .name = frame->function,
						    .file = frame->line ? frame->file : NULL,
						    .line = frame->line,
						    .inlined = i + 1 < count };
	}
	xp_vec_last(&named->functions).name = symbol;
}

static void describe(struct xp_visitor_state *state, const struct xp_named_frame *named,
		     struct xp_known_frame *known)
{
	struct xp_buf *bytes = &state->scratch;

	xp_buf_resize(bytes, 0);
	state->describer.describe(state->describer.context, named, bytes);
	known->description = memcpy(xp_arena_alloc(&state->descriptions, bytes->size + 1),
				    xp_buf_text(bytes), bytes->size);
	known->size = (uint32_t)bytes->size;
	state->described_bytes += bytes->size;
}

static struct xp_known_frame name_frame(struct xp_visitor *visitor, struct xp_frame_key key)
{
	const struct xp_visitor_options *options = visitor->state->options;
	const struct xp_frame frame = { key.object, key.offset };
	const bool is_cut = key.object == XP_OBJECT_CUT;
	const bool wants_name = key.style & XP_STYLE_SYMBOLS || options->stop_symbols.count;
	const struct xp_symbol *symbol = wants_name ? symbol_at(visitor, frame) : NULL;
	struct xp_binary *binary = binary_of(visitor, key.object);
	const struct xp_object *object = object_of(visitor, key.object);
	const char *name = symbol   ? xp_binary_symbol_name(binary, symbol)
			   : is_cut ? object->name
				    : NULL;
	const uint64_t offset = key.offset + ((key.style & XP_STYLE_AFTER_CALL) != 0);
	struct xp_named_frame named = {
		.style = key.style,
		.object = key.object,
		.object_name = object->name,
		.path = path_of(visitor, is_cut ? XP_OBJECT_UNKNOWN_USER : key.object),
		.offset = offset,
		.address = key.address,
		.has_symbol = symbol,
		.symbol_offset = symbol ? offset - symbol->start : 0,
		.functions = visitor->state->functions,
	};
	struct xp_known_frame known = {
		.named = symbol,
		.starts_thread = symbol && xp_function_starts_thread(name),
		.in_python_loop = symbol && xp_is_python_loop(name),
		.is_python_function = symbol && xp_is_python_function(name),
		.in_libc = xp_skip_prefix(object->name, "libc."),
		.in_user_code = object->level == '.',
		.stops_chain = name && xp_spellings_contain(&options->stop_symbols, name),
	};

	add_functions(&named, binary, key.offset, name);
	if (key.style & XP_STYLE_UNDESCRIBED)
		xp_visitor_judge_frame(&options->filters, &named, &known);
	else
		describe(visitor->state, &named, &known);
	visitor->state->functions = named.functions;
	return known;
}

static struct xp_frame_key key_of(const struct xp_object *object, struct xp_frame frame,
				  uint32_t style, uint64_t address)
{
	const enum xp_binary_kind kind = object->identity.kind;
	struct xp_frame_key key = { .offset = frame.offset,
				    .object = frame.object,
				    .style = style };

	if (style & XP_STYLE_ADDRESS) {
		key.address =
			kind == XP_BINARY_FILE || kind == XP_BINARY_VDSO ? frame.offset : address;
		key.address += (style & XP_STYLE_AFTER_CALL) != 0;
	}
	return key;
}

struct xp_known_frame xp_visitor_find_frame(struct xp_visitor *visitor, uint32_t style,
					    struct xp_frame frame, uint64_t address)
{
	const struct xp_frame_key key =
		key_of(object_of(visitor, frame.object), frame, style, address);
	const struct xp_known_frame *found = xp_map_find(&visitor->state->frames, key);

	if (XP_LIKELY(found))
		return *found;
	const struct xp_known_frame known = name_frame(visitor, key);

	return *xp_map_get(&visitor->state->frames, key) = known;
}

static struct xp_frame frame_at(struct xp_visitor *visitor, uint8_t cpumode, uint64_t address)
{
	return xp_machine_frame(visitor->machine, visitor->current.state, cpumode, address,
				visitor->current.time);
}

struct xp_frame xp_visitor_own_frame(struct xp_visitor *visitor)
{
	const struct xp_sample_head *head = &visitor->current.sample.head;
	const struct xp_handed_sample *handed = visitor->state->handed.current;

	if (handed)
		return handed->frame;
	return frame_at(visitor, head->cpumode, head->ip);
}

static struct xp_description description_of(struct xp_known_frame known)
{
	return (struct xp_description){ known.description, known.size };
}

static void count_sample(struct xp_visitor_state *state, uint32_t style, uint32_t object,
			 struct xp_known_frame known)
{
	state->flaws.samples++;
	if (known.in_python_loop && style & XP_STYLE_SYMBOLS) {
		state->flaws.interpreted++;
		state->flaws.interpreter = XP_MAX(state->flaws.interpreter, object);
	}
	if (known.named || !(style & XP_STYLE_SYMBOLS))
		return;
	if (object >= state->unnamed.count)
		xp_vec_resize(&state->unnamed, object + 1);
	state->unnamed.items[object]++;
	state->flaws.unnamed++;
}

struct xp_description xp_visitor_code(struct xp_visitor *visitor, uint32_t style)
{
	const struct xp_frame frame = xp_visitor_own_frame(visitor);
	const struct xp_known_frame known =
		xp_visitor_find_frame(visitor, style, frame, visitor->current.sample.head.ip);

	count_sample(visitor->state, style, frame.object, known);
	visitor->state->counted = true;
	return description_of(known);
}

/* Its key has the symbol's start for an offset, and the symbol itself for an address. */
static uint32_t find_function(struct xp_visitor *visitor, uint32_t style, struct xp_frame frame)
{
	struct xp_visitor_state *state = visitor->state;
	const struct xp_symbol *symbol =
		style & XP_STYLE_SYMBOLS ? symbol_at(visitor, frame) : NULL;
	const struct xp_frame_key key = { symbol ? symbol->start : 0, (uintptr_t)symbol,
					  frame.object, style };
	const struct xp_frame_key own = { frame.offset, 0, frame.object, style };
	const struct xp_known_frame *known =
		xp_map_get_or_add(&state->frames, key, name_frame(visitor, own));

	return (uint32_t)(known - state->frames.items);
}

/* Starts afresh with more places when they miss often, so that a small recording takes few. */
static void make_room(struct xp_recent_places *recent)
{
	enum {
		FEWEST = 1 << 11,
		GROWTH = 8,
		MOST = FEWEST * GROWTH * GROWTH,
	};

	if (recent->count == MOST || recent->misses < recent->count)
		return;
	free(recent->items);
	recent->count = XP_MAX(recent->count * GROWTH, (size_t)FEWEST);
	recent->items = XP_NEW_ARRAY(struct xp_recent_place, recent->count);
}

struct xp_description xp_visitor_function(struct xp_visitor *visitor, uint32_t style,
					  uint64_t *symbol_offset)
{
	struct xp_visitor_state *state = visitor->state;
	const struct xp_frame frame = xp_visitor_own_frame(visitor);

	make_room(&state->recent);

	struct xp_recent_place *place = xp_recent_place_of(&state->recent, frame);

	if (!place->function || place->offset != frame.offset || place->object != frame.object ||
	    xp_map_key(&state->frames, &state->frames.items[place->function - 1]).style != style) {
		*place = (struct xp_recent_place){ frame.offset, frame.object,
						   find_function(visitor, style, frame) + 1 };
		state->recent.misses++;
	}

	const struct xp_known_frame *known = &state->frames.items[place->function - 1];

	*symbol_offset = frame.offset - xp_map_key(&state->frames, known).offset;
	count_sample(state, style, frame.object, *known);
	state->counted = true;
	return description_of(*known);
}

struct xp_description xp_visitor_code_at(struct xp_visitor *visitor, uint32_t style,
					 uint64_t address)
{
	const struct xp_frame frame = frame_at(visitor, xp_address_cpumode(address), address);

	return description_of(xp_visitor_find_frame(visitor, style, frame, address));
}

static bool shows_inlined(const struct xp_visitor *visitor, enum xp_chain_source source,
			  bool in_user_code)
{
	const enum xp_inline_frames choice = visitor->state->options->inline_frames;

	if (choice != XP_INLINE_WHERE_UNWOUND)
		return choice == XP_INLINE_ALWAYS;
	return in_user_code && (source == XP_CHAINS_STACK_COPIES || source == XP_CHAINS_UNWOUND);
}

void xp_visitor_will_need(struct xp_visitor *visitor, const struct xp_recorded_event *event,
			  uint32_t style, bool chains)
{
	const enum xp_chain_source source = xp_event_chain_source(event);
	struct xp_machine *machine = visitor->machine;

	machine->wants_names |= (style & XP_STYLE_SYMBOLS) != 0;
	machine->wants_lines |= chains && source == XP_CHAINS_STACK_COPIES;
	machine->wants_inlined |=
		style & XP_STYLE_LINES || (chains && shows_inlined(visitor, source, true));
}

static struct xp_known_frame find_link(struct xp_visitor *visitor, uint32_t style,
				       enum xp_chain_source source,
				       const struct xp_chain_link *link)
{
	const bool in_user_code = object_of(visitor, link->frame.object)->level == '.';

	if (shows_inlined(visitor, source, in_user_code))
		style |= XP_STYLE_INLINED;
	/* perf shows a stored return address as it is, and one that it unwinds less 1. */
	if (link->is_return && !(source == XP_CHAINS_STACK_COPIES && in_user_code))
		style |= XP_STYLE_AFTER_CALL;
	return xp_visitor_find_frame(visitor, style, link->frame, link->address - link->is_return);
}

static void mark_cut(struct xp_visitor *visitor, uint32_t style)
{
	struct xp_visitor_state *state = visitor->state;
	const struct xp_frame mark = { .object = XP_OBJECT_CUT };

	state->described_chain.cut = true;
	xp_vec_push(&state->described_chain.frames,
		    description_of(xp_visitor_find_frame(visitor, style, mark, 0)));
}

/* The total is not known yet, so the stride grows with the samples seen. */
static void count_hidden_caller(struct xp_visitor *visitor)
{
	struct xp_visitor_state *state = visitor->state;
	const uint64_t stride = ++state->chains / XP_LEAVES_EXAMINED + 1;

	if (++state->unexamined < stride)
		return;
	XP_VEC_FOREACH(link, &state->chain.links) {
		if (object_of(visitor, link->frame.object)->level != '.')
			continue;
		if (xp_frame_hides_caller(&visitor->machine->objects, link->frame))
			state->flaws.hidden += state->unexamined;
		break;
	}
	state->unexamined = 0;
}

void xp_visitor_count_chain_end(struct xp_visitor *visitor, uint32_t style)
{
	struct xp_visitor_state *state = visitor->state;
	const struct xp_chain *chain = &state->chain;

	/* What the user left out is no flaw. */
	if (chain->links.count == chain->max_depth)
		return;
	if (chain->cut) {
		state->flaws.cut++;
		xp_cuts_add(&state->flaws.cuts, chain->cut, visitor->current.event,
			    xp_vec_last(&chain->links).frame.object, 1);
	} else if (style & XP_STYLE_SYMBOLS && xp_event_may_hide_callers(visitor->current.event)) {
		count_hidden_caller(visitor);
	}
}

static void resolve_chain(struct xp_visitor *visitor)
{
	const struct xp_resolved_record *current = &visitor->current;
	const struct xp_handed *handed = &visitor->state->handed;
	struct xp_chain *chain = &visitor->state->chain;

	if (visitor->machine) {
		xp_chain_resolve(chain, current->event, &current->sample, current->state,
				 current->time);
		return;
	}
	chain->cut = handed->current->cut;
	chain->links.count = 0;
	for (uint32_t i = 0; i < handed->current->link_count; i++)
		xp_vec_push(&chain->links, handed->links.items[handed->current->first_link + i]);
}

const struct xp_described_chain *xp_visitor_chain(struct xp_visitor *visitor, uint32_t style)
{
	const struct xp_resolved_record *current = &visitor->current;
	const enum xp_chain_source source = xp_event_chain_source(current->event);
	struct xp_visitor_state *state = visitor->state;
	struct xp_described_chain *described = &state->described_chain;
	struct xp_chain *chain = &state->chain;
	const bool counted = state->counted;
	bool has_user_frame = false, has_java_frame = false, rooted = false;

	resolve_chain(visitor);
	state->chain_source = XP_MAX(state->chain_source, source);
	state->counted = false;
	described->frames.count = 0;
	described->cut = false;
	XP_VEC_FOREACH(link, &chain->links) {
		const struct xp_known_frame known = find_link(visitor, style, source, link);
		const bool is_first = link == chain->links.items;

		xp_vec_push(&described->frames, description_of(known));
		if (is_first && !counted)
			count_sample(state, style, link->frame.object, known);
		state->saw_python_function |= known.is_python_function;
		if (known.stops_chain)
			return described;
		has_user_frame |= known.in_user_code;
		has_java_frame |= visitor->machine &&
				  xp_object_is_java(&visitor->machine->objects,
						    object_of(visitor, link->frame.object));
		/* In a stripped C library, the function that starts a thread has no name. */
		rooted |=
			known.starts_thread || (known.in_libc && !known.named && !is_first &&
						!chain->cut && link == &xp_vec_last(&chain->links));
	}
	if (visitor->machine)
		xp_visitor_count_chain_end(visitor, style);
	if (chain->links.count == chain->max_depth)
		return described;
	if (chain->cut)
		mark_cut(visitor, style);
	state->flaws.broken_in_java += style & XP_STYLE_SYMBOLS && !rooted && has_java_frame;
	state->flaws.broken +=
		style & XP_STYLE_SYMBOLS && !rooted && (chain->cut || has_user_frame);
	return described;
}

uint64_t xp_visitor_link_address(const struct xp_visitor *visitor, size_t index)
{
	return visitor->state->chain.links.items[index].address;
}

struct xp_data_name xp_visitor_data_name(struct xp_visitor *visitor)
{
	const struct xp_resolved_record *current = &visitor->current;
	const uint64_t address = current->sample.head.addr;
	struct xp_objects *objects = &visitor->machine->objects;
	struct xp_data_locations *locations = &visitor->state->data_locations;
	const struct xp_data_location data =
		xp_data_location_at(locations, current->state, address, current->time);
	const struct xp_frame frame = frame_at(visitor, xp_address_cpumode(address), address);
	const struct xp_symbol *function = data.symbol ? NULL : xp_objects_symbol(objects, frame);
	struct xp_data_name name = {
		.symbol = xp_data_location_name(locations, &data),
		.offset = data.offset,
		.path = path_of(visitor,
				data.object < XP_OBJECT_FIRST_MAPPED ? frame.object : data.object),
	};

	if (function) {
		name.symbol =
			xp_binary_symbol_name(xp_objects_binary(objects, frame.object), function);
		name.offset = frame.offset - function->start;
	}
	return name;
}
