// Ties the controls to the graph, the timeline and the table.

const state = { view: null, colours: [], sides: [], inverted: false, redrawDue: false };
const graph = new Graph(byId("graph"), { describe, zoomed: box => byId("unzoom").disabled = !box.parent });
const timeline = timing.width ? new Timeline(byId("timeline"), rangeChanged) : null;
const table = new Table(byId("table"), byId("row-count"), byId("more"));

const isComparison = () => "baseline" in state.view;

// The first gives the widths.
function shownLayers() {
	const { layer, baseline } = state.view;
	return !isComparison() ? [layer] : byId("side").value === "old" ? [baseline, layer] : [layer, baseline];
}

function describeChange(box, unit) {
	const [now, old] = (byId("side").value === "old" ? [...box.sums].reverse() : box.sums).map(sums => sums.period);
	const change = old ? `${now > old ? "+" : ""}${formatShare(now - old, old)}` : "new";
	return `${formatPeriod(old, unit)} → ${formatPeriod(now, unit)} (${change})`;
}

function describe(box) {
	const { name, object, kind } = tree.frames[box.frame], { unit, period } = about.layers[shownLayers()[0]];
	const facts = [
		timeline?.range ? `${formatShare(box.weight, graph.root.weight)} of the range` : formatShare(box.weight, period),
		`${formatCount(box.sums[0].samples)} samples`,
		isComparison() ? describeChange(box, unit) : formatPeriod(box.weight, unit),
		graph.colours.describe(box),
	];
	byId("detail").replaceChildren(element("div", {}, facts.filter(Boolean).join(" · ")), element("b", {}, name),
		element("span", { className: "muted" }, ` ${kind === "inlined" ? "inlined in " : ""}${object}`));
}

function showMatched() {
	byId("matched").textContent = graph.matches
		? `${formatShare(matchedPeriod(state.sides[0], graph.matches), graph.root.weight)} matched` : "";
}

function showLegend() {
	const entries = graph.colours.legend(state.inverted);
	if (!about.layers[state.view.layer].chains)
		entries.push([null, "Callers were not recorded: record with -g."]);
	byId("legend").replaceChildren(...entries.map(([colour, text]) =>
		element("span", {}, colour ? swatch(colour) : "", text)));
}

function showRange() {
	const { range } = timeline, digits = Math.max(Math.ceil(-Math.log10(timing.width)), 0);
	const time = slice => (slice * timing.width).toFixed(digits);
	byId("whole-run").disabled = !range;
	byId("range").textContent = range
		? `${time(range.from)} s to ${time(range.to)} s: ${formatCount(graph.root.sums[0].samples)} samples`
		: "Drag to choose a range";
}

function showGraph() {
	state.sides = shownLayers().map(layer => ownSums(layer, timeline?.range));
	graph.colours = state.colours[byId("colour").selectedIndex];
	graph.show((state.inverted ? InvertedBox : CallBox).root(state.sides));
	showMatched();
	showLegend();
	if (timeline)
		showRange();
}

// A drag brings ranges faster than they can be drawn.
function rangeChanged() {
	if (state.redrawDue)
		return;
	state.redrawDue = true;
	requestAnimationFrame(() => {
		state.redrawDue = false;
		showGraph();
	});
}

function showSummary() {
	const sides = isComparison() ? [["old: ", state.view.baseline], ["new: ", state.view.layer]] : [["", state.view.layer]];
	const layers = sides.map(([label, layer]) => ({ label, ...about.layers[layer] }));
	const flaws = layers.filter(layer => layer.quality).map(layer => layer.label + layer.quality);
	byId("summary").textContent = `${state.view.name} · ` + layers.map(({ label, samples, period, unit }) =>
		`${label}${formatCount(samples)} samples, ${formatPeriod(period, unit)}`).join(" · ");
	byId("quality").textContent = `Quality: ${flaws.join("; ") || "nothing lost"}`;
	byId("quality").className = flaws.length ? "flawed" : "";
}

function redraw() {
	timeline?.draw(state.view.layer);
	showGraph();
}

function showView() {
	state.view = views[byId("event").selectedIndex];
	state.colours = coloursFor(state.view);
	byId("colour").replaceChildren(...state.colours.map(colours => new Option(colours.title)));
	byId("colour-label").hidden = state.colours.length < 2;
	byId("side-label").hidden = !isComparison();
	showSummary();
	table.show(state.view);
	redraw();
}

// A regular expression, or the very text: C++ names are full of brackets and stars.
function patternOf(text) {
	const literal = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
	try {
		return new RegExp(`${new RegExp(text).source}|${literal}`, "i");
	} catch {
		return new RegExp(literal, "i");
	}
}

function search() {
	const text = byId("search").value, pattern = text ? patternOf(text) : null;
	graph.matches = pattern && tree.frames.map((frame, index) => index > 0 && pattern.test(frame.name));
	graph.draw();
	showMatched();
	table.pattern = pattern;
	table.draw();
}

function invert() {
	byId("invert").ariaPressed = state.inverted = !state.inverted;
	showGraph();
}

function setTheme(dark) {
	document.documentElement.classList.toggle("dark", dark);
	if (state.view)
		redraw();
}

function listen(darkness) {
	const shortcuts = { "/": () => byId("search").select(), i: invert, t: () => setTheme(!isDark()) };
	byId("event").onchange = showView;
	byId("colour").onchange = byId("side").onchange = showGraph;
	byId("search").oninput = search;
	byId("invert").onclick = invert;
	byId("unzoom").onclick = () => graph.zoom(graph.root);
	byId("whole-run").onclick = () => timeline.select(null);
	byId("theme").onclick = shortcuts.t;
	darkness.onchange = () => setTheme(darkness.matches);
	window.onresize = redraw;
	document.onkeydown = event => {
		if (!shortcuts[event.key] || event.ctrlKey || event.metaKey || event.altKey ||
		    event.target.matches("input, select"))
			return;
		event.preventDefault();
		shortcuts[event.key]();
	};
}

function start() {
	const darkness = matchMedia("(prefers-color-scheme: dark)"), notes = byId("notes");
	document.title = `${about.title} – xperf`;
	byId("title").textContent = about.title;
	byId("event").append(...views.map(view => new Option(view.name)));
	byId("event-label").hidden = views.length < 2;
	byId("timeline-section").hidden = !timeline;
	byId("graph-section").hidden = tree.size < 2;
	notes.hidden = !about.notes.length;
	notes.open = about.notes.length < 4;
	notes.querySelector("summary").textContent = `Notes (${about.notes.length})`;
	notes.querySelector("ul").append(...about.notes.map(note => element("li", {}, note)));
	setTheme(darkness.matches);
	listen(darkness);
	showView();
}

start();
