// Ways to colour boxes.

/**
 * @typedef {object} Colours
 * @property {string} title
 * @property {(box: AnyBox) => string} fill
 * @property {(box: AnyBox) => string} describe
 * @property {() => [string | null, string][]} legend Colours with their meanings, and remarks.
 */

// Labels have a contrast of 4.5:1 or more on fills beyond these relative luminances.
const DARK_FILL_MAX = 0.13, LIGHT_FILL_MIN = 0.26;
const STATE_HUES = new Map([["running", 24], ["sleeping", 235], ["preempted", 335], ["queued", 105]]);
const KIND_HUES = new Map([["user", 24], ["inlined", 48], ["kernel", 195], ["command", 160], ["waiting", 275]]);

/** @type {() => boolean} */
const isDark = () => document.documentElement.classList.contains("dark");
/** @type {(name: string) => string} */
const themeColour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/**
 * As WCAG defines it, for a colour in HSL with percentages.
 * @param {number} hue
 * @param {number} saturation
 * @param {number} lightness
 * @returns {number}
 */
function luminance(hue, saturation, lightness) {
	const level = lightness / 100, reach = saturation / 100 * Math.min(level, 1 - level);
	const [red, green, blue] = [0, 8, 4].map(offset => {
		const sector = (offset + 12 + hue / 30) % 12;
		const channel = level - reach * clamp(Math.min(sector - 3, 9 - sector), -1, 1);
		return channel <= 0.04045 ? channel / 12.92 : ((channel + 0.055) / 1.055) ** 2.4;
	});
	return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/**
 * A fill for the present theme, from the light theme's, on which a label can be read.
 * @param {number} hue
 * @param {number} saturation
 * @param {number} lightness
 * @returns {string}
 */
function shade(hue, saturation, lightness) {
	if (isDark()) {
		saturation *= 0.82;
		lightness = 104 - lightness * 0.98;
		while (luminance(hue, saturation, lightness) > DARK_FILL_MAX)
			lightness -= 1;
	} else {
		while (luminance(hue, saturation, lightness) < LIGHT_FILL_MIN)
			lightness += 1;
	}
	return `hsl(${hue} ${saturation}% ${lightness}%)`;
}

/** @type {() => string} */
const neutral = () => shade(220, 10, isDark() ? 79 : 85);
/** @type {() => string} */
const matchColour = () => shade(295, 80, isDark() ? 60 : 70);
/** @type {(state: string) => string} For lanes and bars, which bear no labels. */
const stateColour = state => `hsl(${STATE_HUES.get(state)} 70% ${{ sleeping: 70, queued: 38 }[state] ?? 52}%)`;
/** @type {(colour: string) => HTMLElement} */
const swatch = colour => element("span", { className: "swatch", style: `background: ${colour}` });
/** @type {(value: Value) => value is number} */
const isCertain = value => typeof value === "number";
/** @type {(frame: Frame) => string} A wait's last frame is named for its state. */
const kindOf = ({ kind, name }) => kind === "waiting" && STATE_HUES.has(name.slice(1, -1)) ? name.slice(1, -1) : kind;
/** @type {(box: AnyBox, of: number | undefined) => string} */
const scopeOf = (box, of) => of ? `${of === box.frame ? "the function" : tree.frames[of].name} in all: ` : "";

const presentKinds = new Set(tree.frames.map(kindOf));

/** @type {Colours} */
const byKind = {
	title: "kind of code",
	fill(box) {
		const frame = tree.frames[box.frame], kind = kindOf(frame), { name } = frame;
		if (STATE_HUES.has(kind))
			return shade(STATE_HUES.get(kind), 75, 70);
		let hash = 7;
		for (let i = 0; i < Math.min(name.length, 40); i++)
			hash = (hash * 31 + name.charCodeAt(i)) % 1009;
		return KIND_HUES.has(kind)
			? shade(KIND_HUES.get(kind) + hash % 19 - 9, kind === "command" ? 45 : 85, 68 + hash % 8)
			: neutral();
	},
	describe: () => "",
	legend: () => [...KIND_HUES, ...STATE_HUES, ...new Map([["unknown", 0]])].filter(([kind]) => presentKinds.has(kind))
		.map(([kind, hue]) => hue ? [shade(hue, 75, 70), kind] : [neutral(), "no name"]),
};

/**
 * @param {Colouring} colouring
 * @returns {Colours}
 */
function byMetric(colouring) {
	const values = [...colouring.nodes, ...colouring.frames].filter(isCertain).sort((a, b) => a - b);
	const margin = Math.floor(values.length / 50);
	const low = values[margin] ?? 0, high = values.at(-1 - margin) ?? 0;
	const ramp = level => shade(55 - 55 * level, 90, 82 - 20 * level);
	return {
		title: colouring.title,
		fill(box) {
			const { value } = box.valueIn(colouring);
			return isCertain(value) ? ramp(clamp((value - low) / (high - low || 1), 0, 1)) : neutral();
		},
		describe(box) {
			const { value, of } = box.valueIn(colouring);
			const text = value === null ? "-" : isCertain(value) ? formatReal(value) : `~${formatReal(value[0])}`;
			return `${scopeOf(box, of)}${colouring.title} ${text}`;
		},
		legend: () => [
			[ramp(0), `${formatReal(low)} or less`], [ramp(0.5), formatReal((low + high) / 2)],
			[ramp(1), `${formatReal(high)} or more`], [neutral(), "too few samples"],
			[null, "Values do not follow the range."]],
	};
}

/**
 * @param {Colouring} colouring
 * @returns {Colours}
 */
function byChange(colouring) {
	const ramp = change => shade(change > 0 ? 4 : 212, 88, 82 - 22 * Math.min(Math.abs(change) * 1.5, 1));
	return {
		title: colouring.title,
		fill(box) {
			const { value } = box.valueIn(colouring);
			return isCertain(value) ? ramp(value) : neutral();
		},
		describe(box) {
			const { value, of } = box.valueIn(colouring);
			return value === null ? "" : scopeOf(box, of) + (!isCertain(value) ? "noise" : value > 0 ? "more" : "less");
		},
		legend: () => [[ramp(1), "costs more"], [ramp(-1), "costs less"], [neutral(), "within noise"],
			[null, "What only one side has shows with that side's widths."]],
	};
}

/**
 * @param {View} view
 * @returns {Colours[]} The first is the default.
 */
function coloursFor(view) {
	const changes = tree.colourings.filter(colouring => colouring.compares === view.layer);
	const metrics = tree.colourings.filter(colouring => !("compares" in colouring));
	return [...changes.map(byChange), byKind, ...metrics.map(byMetric)];
}
