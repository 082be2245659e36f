// Draws the page from the state, and turns the controls into changes of it.

/**
 * What the state stands for.
 * @typedef {object} Shown
 * @property {View} view
 * @property {number[]} layers The first gives the widths.
 * @property {Slices | null} range
 * @property {Weights} weights
 * @property {Focus | null} focus
 * @property {Search | null} search
 */

const darkness = matchMedia("(prefers-color-scheme: dark)");
const address = new Address(draw);
/** @type {(changes: State, gesture?: string) => void} */
const change = (changes, gesture) => address.change(changes, gesture);
const graph = new Graph(byId("graph"), { describe, zoom: box => change({ zoom: zoomText(box) }) });
const timeline = timing.width
	? new Timeline(byId("timeline"), (range, gesture) => change({ time: textOfRange(range) }, gesture)) : null;
const table = new Table(byId("table"), { change, open: openRow });
/** @type {Shown} */
let shown;

// A step is taken again only when what it depends on has changed, which keeps large profiles quick.
const steps = {
	layers: remembering((view, byOld) =>
		!isComparison ? [view.layer] : byOld ? [view.baseline, view.layer] : [view.layer, view.baseline]),
	range: remembering(rangeOfText),
	weights: remembering(weightsOf),
	focus: remembering(focusOf),
	search: remembering(text => text?.trim() ? new Search(text) : null),
	marks: remembering(marksOf),
	matches: remembering(matchingBoxes),
	root: remembering(rootOf),
	colours: remembering(offerColours),
	showSummary: remembering(showSummary),
	showFocus: remembering(showFocus),
	showTable: remembering(table.show.bind(table)),
};

/**
 * A hash of its name, since its index would be another function's on another page.
 * @param {AnyBox} box
 * @returns {string}
 */
function zoomStep(box) {
	const frame = tree.frames[box.frame], text = isComparison ? frame.name : `${frame.label} ${frame.kind} ${frame.objects}`;
	let hash = 0x811c9dc5;
	for (let i = 0; i < text.length; i++)
		hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
	return (hash >>> 0).toString(36);
}

/**
 * @param {AnyBox} box
 * @returns {string}
 */
function zoomText(box) {
	return box.path().map(zoomStep).join(".");
}

/**
 * @param {AnyBox} root
 * @param {string} [zoom]
 * @returns {AnyBox}
 */
function zoomedBox(root, zoom = "") {
	let top = root;
	for (const step of zoom ? zoom.split(".") : []) {
		const child = top.children.find(box => zoomStep(box) === step);
		if (!child)
			break;
		top = child;
	}
	return top;
}

/**
 * @param {Weights} weights
 * @param {Focus | null} focus
 * @param {boolean} inverted
 * @returns {AnyBox}
 */
function rootOf(weights, focus, inverted) {
	const root = (inverted ? InvertedBox : CallBox).root(weights, focus);
	if (focus)
		root.name = "all in focus";
	return root;
}

/**
 * @param {View} view
 * @returns {Colours[]}
 */
function offerColours(view) {
	const all = coloursFor(view);
	byId("colour").replaceChildren(...all.map(({ title }) => new Option(title, title)));
	byId("colour-label").hidden = all.length < 2;
	return all;
}

/**
 * @param {AnyBox} box
 * @param {string} unit
 * @returns {string}
 */
function describeChange(box, unit) {
	const { layer, baseline, layerSeconds, baselineSeconds } = shown.view;
	const costOf = (side, seconds) => box.sums[shown.layers.indexOf(side)].period / (seconds || 1);
	const now = costOf(layer, layerSeconds), old = costOf(baseline, baselineSeconds);
	const relative = old ? `${now > old ? "+" : ""}${formatShare(now - old, old)}` : "new";
	return `${formatPeriod(old, unit)} → ${formatPeriod(now, unit)}${layerSeconds ? " per second" : ""} (${relative})`;
}

/**
 * @param {AnyBox} box
 * @param {boolean} [inPassing] Under the pointer, a long name must not move the rest of the page.
 */
function describe(box, inPassing) {
	const { objects, kind } = tree.frames[box.frame], { unit } = about.layers[shown.layers[0]];
	const facts = [
		formatShare(box.weight, shown.weights.whole.period) + (shown.range ? " of the range" : ""),
		`${formatCount(box.sums[0].samples)} samples`,
		isComparison ? describeChange(box, unit) : formatPeriod(box.weight, unit),
		graph.scene.colours.describe(box),
	];
	const where = element("span", { className: "muted" }, ` ${kind === "inlined" ? "inlined in " : ""}${objects.join(", ")}`);
	byId("detail").replaceChildren(element("div", {}, facts.filter(Boolean).join(" · ")),
		element("div", { className: inPassing ? "clamped" : "" }, element("b", {}, box.name), where));
}

/** @returns {AnyBox[]} */
function matches() {
	return shown.search ? steps.matches(graph.scene.root, steps.marks(shown.search.frames)) : [];
}

function showMatched() {
	const { search, weights } = shown, { top } = graph.scene;
	byId("next").hidden = !search;
	byId("matched").textContent = "";
	if (!search)
		return;
	const period = sumAt(weights.totals[0].period, steps.marks(search.frames).outermost);
	// Finding the boxes takes a while, so it waits until the reader has gone to one.
	const found = search.frames[top.frame] ? matches() : [], position = found.indexOf(top) + 1;
	const place = position ? `, box ${position} of ${found.length}${found.length < MAX_MATCHES ? "" : " or more"}` : "";
	byId("next").disabled = !period;
	byId("matched").textContent = `${formatShare(period, weights.whole.period)} matched${period ? place : search.hint()}`;
}

/** @param {Colours} colours */
function showLegend(colours) {
	const entries = colours.legend();
	if (!about.layers[shown.view.layer].chains)
		entries.push([null, "Callers were not recorded: record with -g."]);
	byId("legend").replaceChildren(...entries.map(([colour, text]) => element("span", {}, colour ? swatch(colour) : "", text)));
}

function showRange() {
	const { range, weights, view } = shown;
	timeline.show(view.layer, range);
	byId("whole-run").disabled = !range;
	byId("whole-run").textContent = about.layers[view.layer].partial ? "All chosen times" : "Whole run";
	// --time includes its end.
	byId("range").replaceChildren(...range
		? [element("code", {}, `--time ${timeOfSlice(range.from)},${timeOfSlice(range.to, -1n)}`),
			`: ${formatCount(weights.whole.samples)} samples`]
		: ["Drag to choose a range"]);
}

/**
 * @param {AnyBox} top
 * @returns {string} Why the graph has nothing to show, or "".
 */
function emptiness(top) {
	const { focus, range } = shown;
	if (focus && !focus.nodes.length)
		return `The graph has no box for ${focus.title}.`;
	const what = top.parent ? top.name : focus?.title ?? "The graph";
	const where = range ? "in this range" : isComparison ? "on this side; choose the other's widths" : "of this event";
	return top.weight > 0 ? "" : `${what} has no samples ${where}.`;
}

/** @param {State} state */
function showGraph(state) {
	const { view, weights, focus, search } = shown, offered = steps.colours(view), inverted = state.invert === "1";
	const colours = offered.find(({ title }) => title === state.colour) ?? offered[0];
	const root = steps.root(weights, focus, inverted), top = zoomedBox(root, state.zoom);
	const place = JSON.stringify([zoomText(top), focus?.title, inverted]);
	byId("colour").value = colours.title;
	byId("invert").ariaPressed = String(inverted);
	byId("unzoom").disabled = !top.parent;
	byId("empty").textContent = emptiness(top);
	steps.showFocus(focus, weights, change);
	graph.show({ root, top, place, whole: weights.whole.period, colours, matches: search?.frames });
	showMatched();
	showLegend(colours);
}

/** @param {State} state */
function draw(state) {
	const index = Math.max(viewIds.indexOf(state.event), 0), view = views[index];
	const layers = steps.layers(view, state.widths === "old"), range = steps.range(state.time);
	shown = {
		view, layers, range,
		weights: steps.weights(layers, range ?? ALL_SLICES),
		focus: steps.focus(state.function, state.object, state.command),
		search: steps.search(state.search),
	};
	document.documentElement.classList.toggle("dark", state.theme ? state.theme === "dark" : darkness.matches);
	steps.showSummary(view);
	byId("event").value = viewIds[index];
	byId("side").value = state.widths === "old" ? "old" : "new";
	if (byId("search").value !== (state.search ?? ""))
		byId("search").value = state.search ?? "";
	if (timeline)
		showRange();
	showGraph(state);
	steps.showTable(view, shown.search, state.sort, state.order, state.rows);
}

/** @param {State} focus Of a row. */
function openRow(focus) {
	change({ ...focus, search: "" });
	byId("graph-section").scrollIntoView();
	byId("graph").focus({ preventScroll: true });
}

// The function that was zoomed into stays in view, now with its callers, or with its callees again.
function invert() {
	const box = graph.scene.top.path().findLast(({ frame }) => tree.frames[frame].kind !== "merged");
	change({ ...box && focusOnFrame(tree.frames[box.frame]), zoom: "", invert: graph.inverted ? "" : "1" });
}

/** @param {number} step */
function goToMatch(step) {
	const found = matches(), position = found.indexOf(graph.scene.top);
	if (found.length)
		graph.zoom(found.at((position < 0 ? Math.min(step, 0) : position + step) % found.length));
	else if (shown.focus && shown.search?.frames.includes(true)) {
		change(NO_FOCUS);
		goToMatch(step);
	}
}

/** @param {KeyboardEvent} event */
function pressShortcut(event) {
	const action = {
		"/": () => byId("search").select(),
		i: invert,
		n: () => goToMatch(1),
		N: () => goToMatch(-1),
		t: () => byId("theme").click(),
	}[event.key];
	if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target === byId("search"))
		return;
	event.preventDefault();
	action();
}

function listen() {
	byId("event").onchange = ({ target }) => change({ event: target.value });
	byId("colour").onchange = ({ target }) => change({ colour: target.value });
	byId("side").onchange = ({ target }) => change({ widths: target.value });
	byId("search").oninput = ({ target }) => change({ search: target.value }, "typing");
	byId("search").onkeydown = ({ key, shiftKey }) => {
		if (key === "Enter")
			goToMatch(shiftKey ? -1 : 1);
	};
	byId("next").onclick = () => goToMatch(1);
	byId("invert").onclick = invert;
	byId("unzoom").onclick = () => change({ zoom: "" });
	byId("unfocus").onclick = () => change(NO_FOCUS);
	byId("whole-run").onclick = () => change({ time: "" });
	byId("theme").onclick = () => change({ theme: isDark() ? "light" : "dark" });
	darkness.onchange = window.onresize = () => draw(address.state);
	document.onkeydown = pressShortcut;
	document.onscroll = () => byId("tip").hidden = true;
}

showTitle();
byId("timeline-section").hidden = !timeline;
byId("graph-section").hidden = tree.size < 2;
byId("side-label").hidden = !isComparison;
listen();
address.read();
// What is on a canvas is not in the document, so the browser tests ask these.
Object.assign(window, { xperf: { address, graph, timeline } });
