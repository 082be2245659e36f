// The top of the page: what was recorded, what was chosen of it, and its totals.

const NOTES_OPEN_AT_MOST = 3;

/**
 * The names of the views, as the address has them. Two events may have one name.
 * @type {string[]}
 */
const viewIds = views.map(({ name }, i) => views.findIndex(view => view.name === name) === i ? name : `${name} (${i + 1})`);

function showTitle() {
	const notes = byId("notes");
	document.title = `${about.title} – xperf`;
	byId("title").textContent = about.title;
	byId("event").append(...viewIds.map(id => new Option(id, id)));
	byId("event-label").hidden = views.length < 2;
	byId("filters").hidden = !about.filters;
	byId("filters").querySelector("code").textContent = about.filters;
	notes.hidden = !about.notes.length;
	notes.open = about.notes.length <= NOTES_OPEN_AT_MOST && !matchMedia("(max-width: 700px)").matches;
	notes.querySelector("summary").textContent = `Notes (${about.notes.length})`;
	notes.querySelector("ul").append(...about.notes.map(note => element("li", {}, note)));
}

/** @param {View} view */
function showSummary(view) {
	const side = (layer, name, seconds) =>
		({ ...about.layers[layer], label: name ? `${name}${seconds ? ` (${formatReal(seconds)} s)` : ""}: ` : "" });
	const layers = [...isComparison ? [side(view.baseline, view.baselineName, view.baselineSeconds)] : [],
		side(view.layer, view.layerName, view.layerSeconds)];
	const flaws = layers.filter(layer => layer.quality).map(layer => layer.label + layer.quality);
	const totals = layers.map(({ label, samples, period, unit }) =>
		`${label}${formatCount(samples)} samples, ${formatPeriod(period, unit)}`);
	byId("summary").textContent = [view.name, ...totals].join(" · ");
	byId("quality").textContent = `Quality: ${flaws.join("; ") || "nothing lost"}`;
	byId("quality").className = flaws.length ? "flawed" : "";
	Object.assign(byId("total"), { hidden: !view.total, textContent: view.total, className: view.verdict });

	const states = timing.width ? new StateLane(view.layer, 0).sharesIn(ALL_SLICES) : [];
	byId("states").replaceChildren(...states.map(([state, share]) =>
		element("span", {}, swatch(stateColour(state)), `${share} ${state}`)));
	if (isComparison)
		byId("side").replaceChildren(new Option(view.layerName, "new"), new Option(view.baselineName, "old"));
}
