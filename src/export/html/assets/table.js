// The sortable table. A cell is its text, or [text, value]; a breakdown's parts make one stacked bar.

const ROWS_AT_FIRST = 100;
const PART_COLOURS = ["#3f9f6b", "#3f8ae0", "#e3b12f", "#e8772e", "#d1495b", "#9467bd", "#2fb5b5", "#a8744f"];

const textOf = cell => Array.isArray(cell) ? cell[0] : cell;
const valueOf = cell => Array.isArray(cell) ? cell[1] : -Infinity;

class Table {
	constructor(table, count, more) {
		Object.assign(this, { table, count, more, pattern: null });
		more.onclick = () => {
			this.limit *= 4;
			this.draw();
		};
	}

	show({ columns, rows }) {
		const groups = [];
		columns.forEach((column, index) => {
			if (!column.part || column.span !== columns[index - 1]?.span)
				groups.push([]);
			const colour = column.title === "Other" ? "#9098a3"
				: PART_COLOURS[groups.at(-1).length % PART_COLOURS.length];
			groups.at(-1).push({ ...column, index, colour });
		});
		Object.assign(this, { groups, rows: [...rows], limit: ROWS_AT_FIRST });
		this.table.tHead.replaceChildren(element("tr", {}, ...groups.map(group => this.heading(group))));
		this.draw();
	}

	heading(group) {
		const [{ span, numeric, part }] = group;
		const buttons = group.map(column => element("button",
			{ onclick: event => this.sort(column, event.currentTarget) },
			part ? swatch(column.colour) : "", column.title.trim()));
		return element("th", { scope: "col", className: numeric && !part ? "number" : "" },
			element("div", { className: "muted" }, span), ...buttons);
	}

	sort({ index, numeric }, button) {
		const falls = button.dataset.order ? button.dataset.order === "ascending" : numeric;
		const compare = (a, b) => (a > b) - (a < b);
		for (const other of this.table.tHead.querySelectorAll("button")) {
			delete other.dataset.order;
			other.parentNode.ariaSort = null;
		}
		button.parentNode.ariaSort = button.dataset.order = falls ? "descending" : "ascending";
		this.rows.sort(({ [index]: a }, { [index]: b }) =>
			(falls ? -1 : 1) * (compare(valueOf(a), valueOf(b)) || compare(textOf(a), textOf(b))));
		this.draw();
	}

	cell(row, group) {
		const [{ index, numeric, part }] = group, text = textOf(row[index]);
		if (!part)
			return element("td", numeric ? { className: "number" } : { className: "text", title: text }, text);
		const title = group.map(column => `${column.title} ${textOf(row[column.index])}`).join(", ");
		const pieces = group.map(column => element("span",
			{ style: `width: ${Math.max(valueOf(row[column.index]), 0)}%; background: ${column.colour}` }));
		return element("td", {},
			element("div", { className: "stacked", title, role: "img", ariaLabel: title }, ...pieces));
	}

	draw() {
		// A symbol matches as it does in the graph, without its "[k] ".
		const matches = cell => !Array.isArray(cell) && this.pattern.test(cell.replace(/^\[.\] /, ""));
		const rows = this.pattern ? this.rows.filter(row => row.some(matches)) : this.rows;
		const shown = rows.slice(0, this.limit);
		this.table.tBodies[0].replaceChildren(...shown.map(row =>
			element("tr", {}, ...this.groups.map(group => this.cell(row, group)))));
		this.count.textContent = `${formatCount(shown.length)} of ${formatCount(rows.length)} ` +
			`${this.pattern ? "matching rows" : "rows"}, over the whole run`;
		this.more.hidden = shown.length === rows.length;
	}
}
