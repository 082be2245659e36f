// Ways to colour boxes. Each has a title, a fill for a box, words about it, and a legend.

const isDark = () => document.documentElement.classList.contains("dark");
const shade = (hue, saturation, lightness) =>
	isDark() ? `hsl(${hue} ${saturation * 0.82}% ${104 - lightness * 0.98}%)`
		 : `hsl(${hue} ${saturation}% ${lightness}%)`;
const neutral = () => shade(220, 10, isDark() ? 79 : 85);
const matchColour = () => shade(295, 80, isDark() ? 60 : 70);
const swatch = colour => element("span", { className: "swatch", style: `background: ${colour}` });

// A value is a number, one in brackets where it is uncertain, or null.
const isCertain = value => typeof value === "number";

const byKind = {
	title: "kind of code",
	hues: { user: 24, inlined: 48, kernel: 205, command: 150, waiting: 262 },

	fill(box) {
		const { name, kind } = tree.frames[box.frame];
		let hash = 7;
		for (let i = 0; i < Math.min(name.length, 40); i++)
			hash = (hash * 31 + name.charCodeAt(i)) % 1009;
		return kind in this.hues
			? shade(this.hues[kind] + hash % 19 - 9, kind === "command" ? 45 : 85, 68 + hash % 8)
			: neutral();
	},
	describe: () => "",
	legend() {
		const waits = tree.frames.some(frame => frame.kind === "waiting");
		const hues = Object.entries(this.hues).filter(([kind]) => waits || kind !== "waiting");
		return [...hues.map(([kind, hue]) => [shade(hue, 75, 70), kind]),
			[neutral(), "no name"]];
	},
};

function byMetric(colouring) {
	const values = [...colouring.nodes, ...colouring.frames].filter(isCertain).sort((a, b) => a - b);
	const margin = Math.floor(values.length / 50);
	const low = values[margin] ?? 0, high = values.at(-1 - margin) ?? 0;
	const ramp = level => shade(55 - 55 * level, 90, 82 - 20 * level);
	return {
		title: colouring.title,
		fill(box) {
			const value = box.valueIn(colouring);
			return isCertain(value)
				? ramp(Math.min(Math.max((value - low) / (high - low || 1), 0), 1)) : neutral();
		},
		describe(box) {
			const value = box.valueIn(colouring);
			const text = value === null ? "-" : isCertain(value) ? formatReal(value) : `~${formatReal(value[0])}`;
			return `${colouring.title} ${text}`;
		},
		legend: inverted => [
			[ramp(0), `${formatReal(low)} or less`], [ramp(0.5), formatReal((low + high) / 2)],
			[ramp(1), `${formatReal(high)} or more`], [neutral(), "too few samples"],
			[null, `Values are of the whole run, for ${inverted ? "the sampled function alone" : "a box with all that it calls"}.`]],
	};
}

function byChange(colouring) {
	const ramp = change => shade(change > 0 ? 4 : 212, 88, 82 - 22 * Math.min(Math.abs(change) * 1.5, 1));
	return {
		title: colouring.title,
		fill: box => isCertain(box.valueIn(colouring)) ? ramp(box.valueIn(colouring)) : neutral(),
		describe(box) {
			const value = box.valueIn(colouring);
			const verdict = !isCertain(value) ? "noise" : value > 0 ? "more" : "less";
			return box instanceof InvertedBox && box.depth > 1
				? `${tree.frames[box.sampled].name} in all: ${verdict}` : verdict;
		},
		legend: () => [[ramp(1), "costs more"], [ramp(-1), "costs less"], [neutral(), "within noise"],
			[null, "What only one recording has shows with that one's widths."]],
	};
}

// The first is the default.
function coloursFor(view) {
	const changes = tree.colourings.filter(colouring => colouring.compares === view.layer);
	const metrics = tree.colourings.filter(colouring => !("compares" in colouring));
	return [...changes.map(byChange), byKind, ...metrics.map(byMetric)];
}
