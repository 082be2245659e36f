#include "probed.h"

#include <inttypes.h>

#include "xperf/base/text.h"

/* A statement in the table of lines, and the copy of a function that it belongs to. */
struct statement {
	const struct xp_unit *unit;
	uint32_t scope;
	uint64_t address, line;
	const char *file;
	uint64_t first_line; /* of its function */
};

XP_VEC_TYPE(statements, struct statement);

static bool path_ends_in(const char *path, const char *end)
{
	if (!path || !xp_has_suffix(path, end))
		return false;
	const size_t before = strlen(path) - strlen(end);

	return !before || *end == '/' || path[before - 1] == '/';
}

static uint64_t first_line_of(Dwarf_Die *function)
{
	int line;

	return dwarf_decl_line(function, &line) ? 0 : (uint64_t)line;
}

/* dwarf_decl_file() takes file 0 for none, though clang's DWARF 5 means the unit's own by it. */
static const char *file_of(struct xp_unit *unit, Dwarf_Die *function)
{
	Dwarf_Files *files;

	if (dwarf_decl_file(function))
		return dwarf_decl_file(function);
	return dwarf_hasattr_integrate(function, DW_AT_decl_file) &&
			       !dwarf_getsrcfiles(&unit->die, &files, NULL)
		       ? dwarf_filesrc(files, 0, NULL, NULL)
		       : NULL;
}

static bool is_named(struct xp_probed *probed, struct xp_scope *scope, const char *name)
{
	Dwarf_Attribute attribute;
	const char *own = dwarf_diename(&scope->die);
	const char *linked =
		dwarf_formstring(dwarf_attr_integrate(&scope->die, DW_AT_linkage_name, &attribute));

	if (!own || !linked)
		return own && !strcmp(own, name);
	/* Demangling takes long, and a qualified name holds the bare one. */
	return !strcmp(linked, name) || !strcmp(own, name) ||
	       (strstr(name, own) && !strcmp(xp_scope_name(probed->binary, scope), name));
}

/* `aliases` are the functions that symbols of that name stand for, as malloc for __libc_malloc. */
static bool is_wanted(struct xp_probed *probed, const struct xp_point_query *query,
		      const struct xp_points *aliases, struct xp_unit *unit, struct xp_scope *scope)
{
	bool named = !query->function || is_named(probed, scope, query->function);

	XP_VEC_FOREACH(alias, aliases)
		named = named || (scope->parent == XP_NOT_FOUND &&
				  dwarf_haspc(&scope->die, alias->address) > 0);
	return named && (!query->file || path_ends_in(file_of(unit, &scope->die), query->file));
}

/* An inlined call starts at the same address as the statement that makes it. */
static uint32_t owner_of(struct xp_unit *unit, const struct statement *statement)
{
	uint32_t owner = XP_NOT_FOUND;
	uint64_t nearest = 0;

	for (uint32_t at = xp_address_ranges_find(&unit->scope_ranges, statement->address);
	     at != XP_NOT_FOUND; at = unit->scopes.items[at].parent) {
		Dwarf_Die *die = &unit->scopes.items[at].die;
		const uint64_t first = first_line_of(die);
		const char *file = file_of(unit, die);

		/* Go gives its functions no first line. */
		if (first <= statement->line && (owner == XP_NOT_FOUND || first > nearest) &&
		    (!file || !strcmp(file, statement->file))) {
			owner = at;
			nearest = first;
		}
	}
	return owner;
}

static uint64_t entry_of(Dwarf_Die *die)
{
	Dwarf_Addr address, base, end;

	if (!dwarf_entrypc(die, &address))
		return address;
	return dwarf_ranges(die, 0, &base, &address, &end) > 0 ? address : 0;
}

static uint64_t line_at(struct xp_unit *unit, uint64_t address)
{
	int line;

	return dwarf_lineno(dwarf_getsrc_die(&unit->die, address), &line) ? 0 : (uint64_t)line;
}

static void add_statements(struct xp_unit *unit, const bool *wanted, struct statements *out)
{
	Dwarf_Lines *lines;
	size_t count;

	if (dwarf_getsrclines(&unit->die, &lines, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(lines, i);
		struct statement statement = { unit, .file = dwarf_linesrc(row, NULL, NULL) };
		bool begins, ends;
		int line;

		if (!statement.file || dwarf_linebeginstatement(row, &begins) || !begins ||
		    dwarf_lineendsequence(row, &ends) || ends || dwarf_lineno(row, &line) ||
		    line <= 0 || dwarf_lineaddr(row, &statement.address))
			continue;
		statement.line = (uint64_t)line;
		statement.scope = owner_of(unit, &statement);
		if (statement.scope == XP_NOT_FOUND || !wanted[statement.scope])
			continue;
		Dwarf_Die *function = &unit->scopes.items[statement.scope].die;

		statement.first_line = first_line_of(function) ?: line_at(unit, entry_of(function));
		xp_vec_push(out, statement);
	}
}

static void add_point(struct xp_probed *probed, const struct xp_unit *unit, uint32_t scope,
		      uint64_t address, struct xp_points *out)
{
	struct xp_point point;

	if (!xp_point_at(probed, address, &point))
		return;
	point.scope = 1 + (uint64_t)scope;
	point.at_entry &= unit->scopes.items[scope].parent == XP_NOT_FOUND;
	xp_points_add(out, &point);
}

/* gcc moves the tail of a function to NAME.part.N, whose entry is not another call. */
static void add_entry(struct xp_probed *probed, struct xp_unit *unit, uint32_t scope,
		      struct xp_points *out)
{
	struct xp_scope *own = &unit->scopes.items[scope];
	const uint64_t address = entry_of(&own->die);
	struct xp_point point;

	if (own->parent == XP_NOT_FOUND && xp_point_at(probed, address, &point) && point.symbol &&
	    strstr(point.symbol, ".part."))
		return;
	add_point(probed, unit, scope, address, out);
}

/* Gives the entries of the functions that fit, or else their statements. */
static struct xp_error *search(struct xp_probed *probed, const struct xp_point_query *query,
			       struct xp_points *entries, struct statements *statements)
{
	XP_AUTO_VEC struct xp_points aliases = { 0 };
	XP_AUTO_ERROR struct xp_error *no_symbol = NULL;
	struct xp_unit *unit;
	bool any = false;

	if (!xp_probed_typing(probed))
		return xp_probed_lacks_dwarf(probed, "source lines");
	if (query->function && statements)
		no_symbol = xp_probed_find(
			probed, &(struct xp_point_query){ .function = query->function }, &aliases);
	for (size_t i = 0; (unit = xp_dwarf_unit_by_index(probed->binary, i)); i++) {
		XP_AUTO_FREE bool *wanted = XP_NEW_ARRAY(bool, unit->scopes.count);
		bool any_here = false;

		for (uint32_t j = 0; j < unit->scopes.count; j++) {
			struct xp_scope *scope = &unit->scopes.items[j];

			wanted[j] = (query->with_inlined || scope->parent == XP_NOT_FOUND) &&
				    is_wanted(probed, query, &aliases, unit, scope);
			any_here |= wanted[j];
			if (wanted[j] && entries)
				add_entry(probed, unit, j, entries);
		}
		if (any_here && statements)
			add_statements(unit, wanted, statements);
		any |= any_here;
	}
	if (any)
		return NULL;
	if (!query->file)
		return XP_TAKE(no_symbol)
			       ?: xp_error_new("'%s' has no source lines", query->function);
	return xp_error_new("no function%s%s comes from a source file '%s'",
			    query->function ? " called " : "", query->function ?: "", query->file);
}

static int compare_addresses(const void *a, const void *b)
{
	return XP_COMPARE(((const struct statement *)a)->address,
			  ((const struct statement *)b)->address);
}

struct xp_error *xp_find_in_source(struct xp_probed *probed, const struct xp_point_query *query,
				   struct xp_points *out)
{
	XP_AUTO_VEC struct statements statements = { 0 }, taken = { 0 };

	if (!query->line)
		return search(probed, query, out, NULL);
	XP_TRY(search(probed, query, NULL, &statements));
	xp_vec_sort(&statements, compare_addresses);
	/* A line may have several statements. One for each copy counts each time once. */
	XP_VEC_FOREACH(statement, &statements) {
		bool is_first = statement->line ==
				query->line + (query->function ? statement->first_line : 0);

		XP_VEC_FOREACH(other, &taken)
			is_first &=
				other->unit != statement->unit || other->scope != statement->scope;
		if (!is_first)
			continue;
		xp_vec_push(&taken, *statement);
		add_point(probed, statement->unit, statement->scope, statement->address, out);
	}
	if (out->count)
		return NULL;
	return xp_error_remedy(xp_error_new("line %" PRIu64 " of %s has no code", query->line,
					    query->function ?: query->file),
			       "-L %s numbers the lines that have", query->function ?: query->file);
}

struct xp_error *xp_probed_lines(struct xp_probed *probed, const struct xp_point_query *query,
				 struct xp_source_extent *out)
{
	XP_AUTO_VEC struct statements statements = { 0 };
	Dwarf_Attribute attribute;

	XP_TRY(search(probed, query, NULL, &statements));
	if (!statements.count)
		return xp_error_new("'%s' has no source lines", query->function ?: query->file);
	Dwarf_Die unit = statements.items->unit->die;

	out->file = statements.items->file;
	out->directory = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
	out->first = query->function ? statements.items->first_line : 1;
	XP_VEC_FOREACH(statement, &statements) {
		if (strcmp(statement->file, out->file) != 0 ||
		    (query->function && statement->first_line != out->first))
			continue;
		xp_vec_push(&out->lines, statement->line);
		out->last = XP_MAX(out->last, statement->line);
	}
	return NULL;
}

bool xp_point_scope(struct xp_probed *probed, const struct xp_point *point, Dwarf_Die *out)
{
	struct xp_unit *unit =
		xp_probed_typing(probed) ? xp_dwarf_unit(probed->binary, point->address) : NULL;

	if (!unit || dwarf_srclang(&unit->die) == DW_LANG_Mips_Assembler)
		return false;
	if (!point->scope || point->scope > unit->scopes.count)
		return xp_unit_function(unit, point->address, out);
	*out = unit->scopes.items[point->scope - 1].die;
	return true;
}
