// The sortable table. A breakdown's parts make one stacked bar, with their percentages under it.

/** @typedef {Column & { index: number, colour: string }} ShownColumn */

const ROWS_AT_FIRST = 100;
const PART_COLOURS = ["#3f9f6b", "#3f8ae0", "#e3b12f", "#e8772e", "#d1495b", "#9467bd", "#2fb5b5", "#a8744f"];
const STATE_OF_PART = new Map([["Run", "running"], ["Sleep", "sleeping"], ["Preempt", "preempted"], ["Queue", "queued"]]);
const ROLE_OF_KEY = new Map([["sym", "symbol"], ["symbol", "symbol"], ["dso", "object"], ["comm", "command"]]);

/** @type {(cell: Cell) => string} */
const textOf = cell => Array.isArray(cell) ? cell[0] : cell;
/** @type {(cell: Cell) => number} */
const numberOf = cell => Array.isArray(cell) ? cell[1] : 0;
/** @type {(cell: Cell) => number} In either order, uncertain values follow the others, and then come dashes. */
const doubtOf = cell => !Array.isArray(cell) ? 2 : cell[2] ? 1 : 0;

/**
 * @param {Column[]} columns
 * @returns {ShownColumn[][]} The parts of a breakdown together, and each other column alone.
 */
function groupColumns(columns) {
	const groups = [];
	columns.forEach((column, index) => {
		if (!column.part || column.span !== columns[index - 1]?.span)
			groups.push([]);
		const state = STATE_OF_PART.get(column.title);
		const colour = state ? stateColour(state) : column.title === "Other" ? "#9098a3"
			: PART_COLOURS[groups.at(-1).length % PART_COLOURS.length];
		groups.at(-1).push({ ...column, title: column.title.trim(), index, colour });
	});
	return groups;
}

class Table {
	/**
	 * @param {HTMLTableElement} table
	 * @param {{ change: (changes: State) => void, open: (changes: State) => void }} listener
	 */
	constructor(table, listener) {
		this.table = table;
		this.listener = listener;
		/** @type {ShownColumn[][]} */
		this.groups = [];
		/** @type {ShownColumn} The column that names a row. */
		this.main = null;
		/** @type {ShownColumn[]} Those that stand beside it on a narrow screen. */
		this.leading = [];
		/** @type {[string, number][]} The columns that say what a row puts in focus. */
		this.roles = [];
		this.setView = remembering(view => this.addHeadings(view));
	}

	/** @param {View} view */
	addHeadings({ columns }) {
		this.groups = groupColumns(columns);
		const single = this.groups.map(([column]) => column).filter(column => !column.part);
		this.main = single.find(column => ROLE_OF_KEY.get(column.key) === "symbol") ??
			single.findLast(column => !column.numeric);
		this.leading = single.filter(column => column.numeric).slice(0, 2);
		this.roles = single.filter(column => ROLE_OF_KEY.has(column.key))
			.map(column => [ROLE_OF_KEY.get(column.key), column.index]);
		this.table.tHead.replaceChildren(element("tr", {}, ...this.groups.map(group => this.heading(group))));
	}

	/**
	 * @param {ShownColumn} column
	 * @returns {string}
	 */
	classOf(column) {
		const place = column === this.main ? " main" : this.leading.includes(column) ? " leading" : "";
		return (column.part ? "parts" : column.numeric ? "number" : "text") + place;
	}

	/**
	 * @param {ShownColumn[]} group
	 * @returns {HTMLElement}
	 */
	heading(group) {
		const buttons = group.map(({ index, numeric, part, colour, title }) => element("button", {
			value: index,
			onclick: ({ currentTarget: { dataset } }) => this.listener.change({
				sort: String(index),
				order: (dataset.order ? dataset.order === "ascending" : numeric) ? "descending" : "ascending",
			}),
		}, part ? swatch(colour) : "", title));
		return element("th", { scope: "col", className: this.classOf(group[0]) },
			element("div", { className: "muted" }, group[0].span), ...buttons);
	}

	/**
	 * @param {Cell[]} row
	 * @param {ShownColumn[]} group
	 * @returns {HTMLElement[]}
	 */
	static breakdown(row, group) {
		const pieces = group.map(({ index, colour }) =>
			element("span", { style: `width: ${numberOf(row[index])}%; background: ${colour}` }));
		const shares = group.filter(({ index }) => numberOf(row[index]) > 0)
			.map(({ index, title }) => `${title}\u00a0${textOf(row[index])}`);
		return [element("div", { className: "stacked", ariaHidden: "true" }, ...pieces),
			element("div", { className: "shares muted" }, shares.join(", "))];
	}

	/**
	 * @param {Cell[]} row
	 * @returns {HTMLElement}
	 */
	row(row) {
		const focus = focusOnRow(Object.fromEntries(this.roles.map(([role, index]) => [role, textOf(row[index])])));
		const opens = tree.size > 1 && Boolean(focus.function || focus.object || focus.command);
		const cells = this.groups.map(group => {
			const [column] = group, text = textOf(row[column.index]);
			const content = column.part ? Table.breakdown(row, group)
				: column === this.main ? [opens ? element("button", { className: "link" }, text) : text]
				: [column.numeric ? text : element("div", { className: "label" }, text)];
			const cell = element("td", { className: this.classOf(column) }, ...content);
			cell.dataset.title = column.title;
			return cell;
		});
		// A drag that selects a name, to copy it, ends in a click too.
		const onclick = ({ detail, currentTarget }) =>
			(!detail || !String(getSelection()) || !currentTarget.contains(getSelection().anchorNode)) &&
			this.listener.open(focus);
		return element("tr", opens ? { className: "opens", onclick } : {}, ...cells);
	}

	/**
	 * @param {View} view
	 * @param {Search} search
	 * @returns {Cell[][]}
	 */
	static matching({ columns, rows }, search) {
		const tests = columns.map(({ key, numeric }) => text => {
			const role = ROLE_OF_KEY.get(key);
			return !numeric && (role === "object" ? search.matchesObject(text)
				: role === "symbol" || LEVEL_PREFIX.test(text) ? search.matchesSymbol(text) : search.matchesText(text));
		});
		return rows.filter(row => row.some((cell, i) => tests[i](textOf(cell))));
	}

	/**
	 * @param {View} view
	 * @param {Search | null} search
	 * @param {string} [sort] These three are as in State.
	 * @param {string} [order]
	 * @param {string} [limit]
	 */
	show(view, search, sort, order, limit) {
		const rows = search ? Table.matching(view, search) : [...view.rows];
		const index = parseInt(sort), sign = order === "ascending" ? 1 : -1;
		this.setView(view);
		if (view.columns[index])
			rows.sort(({ [index]: a }, { [index]: b }) => doubtOf(a) - doubtOf(b) ||
				sign * (compare(numberOf(a), numberOf(b)) || compare(textOf(a), textOf(b))));
		for (const button of this.table.tHead.querySelectorAll("button"))
			button.dataset.order = Number(button.value) !== index ? "" : sign > 0 ? "ascending" : "descending";
		for (const heading of this.table.tHead.rows[0].cells)
			heading.ariaSort = heading.querySelector("[data-order$=ing]")?.getAttribute("data-order") ?? null;

		const shown = rows.slice(0, Math.max(Number(limit) || 0, ROWS_AT_FIRST));
		this.table.tBodies[0].replaceChildren(...shown.map(row => this.row(row)));
		byId("row-count").textContent = `${formatCount(shown.length)} of ${formatCount(rows.length)} ` +
			`${search ? "matching rows" : "rows"}, over ${about.layers[view.layer].partial ? "the chosen times" : "the whole run"}`;
		byId("more").hidden = shown.length === rows.length;
		byId("more").onclick = () => this.listener.change({ rows: String(4 * shown.length) });
	}
}
