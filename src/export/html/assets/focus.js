// A function, an object or a command in focus: the graph starts there, wherever it is called from.

/**
 * @typedef {object} Focus
 * @property {string} title
 * @property {boolean} isCode False for a command alone.
 * @property {boolean[]} frames
 * @property {number[]} nodes The outermost ones, so that recursion counts once.
 * @property {Uint8Array} inside For each node, whether it lies at or past a frame in focus.
 */

const NEIGHBOURS_LISTED = 8;
/** @type {State} */
const NO_FOCUS = { function: "", object: "", command: "", zoom: "" };

const hasCommands = presentKinds.has("command");
const isComparison = "baseline" in views[0];

/** @type {(frame: Frame) => string} A comparison has one frame for a function, inlined or not. */
const focusName = frame => isComparison ? frame.name : frame.label;

/**
 * @param {string} [name]
 * @param {string} [object]
 * @param {string} [command]
 * @returns {Focus | null}
 */
function focusOf(name, object, command) {
	if (!name && !object && !command)
		return null;
	const isCode = Boolean(name || object);
	const ofCommand = marksOf(tree.frames.map(frame => frame.kind === "command" && frame.name === command));
	const marks = !isCode ? ofCommand : marksOf(tree.frames.map(frame => frame.objects.length > 0 &&
		(!name || focusName(frame) === name) && (!object || frame.objects.includes(object))));
	// Its share is not that of the one address whose row was clicked.
	const isUnnamed = object && name === `[${object}]`;
	const code = [isUnnamed ? "all code without a name" : name, object].filter(Boolean).join(" in ");
	return {
		title: [code, command && `command ${command}`].filter(Boolean).join(", "),
		isCode,
		frames: marks.frames,
		nodes: marks.outermost.filter(node => !command || ofCommand.atOrAbove[node]),
		inside: marks.atOrAbove,
	};
}

/**
 * @param {Frame} frame
 * @returns {State} The changes that put it in focus.
 */
function focusOnFrame(frame) {
	if (frame.kind === "command")
		return { command: frame.name, zoom: "" };
	return { function: focusName(frame), object: isComparison ? "" : frame.objects[0], zoom: "" };
}

/**
 * @param {{ symbol?: string, object?: string, command?: string }} row As the table shows them.
 * @returns {State} Likewise.
 */
function focusOnRow({ symbol = "", object = "", command = "" }) {
	const label = symbol.replace(LEVEL_PREFIX, "");
	// The graph has one frame for all of an object that has no name.
	const isUnnamed = object && /^(0x[0-9a-f]+|0+|\[unknown\])$/.test(label);
	const name = isUnnamed ? object.replace(/^[^[].*/, "[$&]") : isComparison ? label.replace(INLINED_SUFFIX, "") : label;
	return { function: name, object: isComparison && name ? "" : object, command: hasCommands ? command : "", zoom: "" };
}

/**
 * @param {AnyBox} root Of a graph that starts at the focus.
 * @returns {[number, number][]} The frames next to the focus with their periods, the largest first.
 */
function neighboursOf(root) {
	const periods = new Map();
	for (const box of root.children.flatMap(first => first.children))
		periods.set(box.frame, (periods.get(box.frame) ?? 0) + box.weight);
	return [...periods].filter(([, period]) => period > 0).sort((a, b) => b[1] - a[1]);
}

/**
 * @param {AnyBox} root
 * @param {number} whole
 * @param {(changes: State) => void} change
 * @returns {HTMLElement[]}
 */
function neighbourItems(root, whole, change) {
	const all = neighboursOf(root), rest = all.slice(NEIGHBOURS_LISTED);
	const item = (period, name) =>
		element("li", {}, element("span", { className: "number" }, formatShare(period, whole)), name);
	const items = all.slice(0, NEIGHBOURS_LISTED).map(([index, period]) => {
		const frame = tree.frames[index];
		return item(period, !frame.objects.length ? element("span", { className: "muted" }, frame.name)
			: element("button", { className: "link", onclick: () => change(focusOnFrame(frame)) }, frame.label));
	});
	if (rest.length)
		items.push(item(sum(rest.map(([, period]) => period)), `${formatCount(rest.length)} more`));
	return items.length ? items : [element("li", { className: "muted" }, "none")];
}

/**
 * @param {Focus | null} focus
 * @param {Weights} weights
 * @param {(changes: State) => void} change
 */
function showFocus(focus, weights, change) {
	byId("focus").hidden = !focus;
	byId("neighbours").hidden = !focus?.isCode;
	if (!focus)
		return;
	const whole = weights.whole.period, callees = CallBox.root(weights, focus);
	byId("focus-name").textContent = focus.title;
	byId("focus-share").textContent = formatShare(callees.weight, whole) + (focus.isCode ? " with all that it calls" : "");
	if (!focus.isCode)
		return;
	byId("callers").replaceChildren(...neighbourItems(InvertedBox.root(weights, focus), whole, change));
	byId("callees").replaceChildren(...neighbourItems(callees, whole, change));
}
