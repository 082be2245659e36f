// The page's data, as src/export/html writes it, and what all parts use to show it.

/**
 * @typedef {{ name: string, label: string, objects: string[], kind: string, level: string }} Frame
 *   The label is the name as the table shows it, without the level, which is such as "[k] ".
 * @typedef {{ samples: number, period: number }} Sums
 * @typedef {{ samples: Float64Array, period: Float64Array }} NodeSums
 * @typedef {{ from: number, to: number }} Slices The last is `to - 1`.
 * @typedef {number | [number] | null} Value In brackets where it is uncertain.
 * @typedef {{ title: string, compares?: number, nodes: Value[], frames: Value[], inclusive: Value[] }} Colouring
 * @typedef {string | [string, number, true?]} Cell Text, or text, value and whether that is uncertain.
 * @typedef {{ title: string, key: string, span: string, numeric: boolean, part: boolean }} Column
 * @typedef {{ name: string, layer: number, columns: Column[], rows: Cell[][], baseline?: number,
 *   baselineName?: string, layerName?: string, baselineSeconds?: number, layerSeconds?: number,
 *   total?: string, verdict?: string }} View
 * @typedef {{ samples: number, period: number, unit: string, waits: boolean, chains: boolean,
 *   partial: boolean, quality: string }} Layer
 * @typedef {{ name: string, unit: string, level: boolean, missed: number,
 *   points: [number, number, number, true?][] }} WatchedFile Since, until, value, after a gap.
 */

/** @type {(id: string) => any} */
const byId = id => document.getElementById(id);
/** @type {(name: string) => any} */
const readPart = name => JSON.parse(byId(`${name}-data`).textContent);

/**
 * Strings among the children become text, never markup.
 * @param {string} tag
 * @param {object} [properties]
 * @param {...(Node | string)} children
 * @returns {any}
 */
function element(tag, properties, ...children) {
	const made = Object.assign(document.createElement(tag), properties);
	made.append(...children);
	return made;
}

/**
 * The function, which then does its work again only when an argument differs from the last call's.
 * @template {any[]} A, R
 * @param {(...given: A) => R} compute
 * @returns {(...given: A) => R}
 */
function remembering(compute) {
	let last, result;
	return (...given) => {
		if (!last || given.some((argument, i) => argument !== last[i]))
			result = compute(...given);
		last = given;
		return result;
	};
}

/** @type {(value: number, low: number, high: number) => number} */
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
/** @type {(numbers: number[] | Float64Array) => number} */
const sum = numbers => [...numbers].reduce((total, number) => total + number, 0);
/** @type {(a: string | number, b: string | number) => number} */
const compare = (a, b) => Number(a > b) - Number(a < b);

/**
 * The reverse of xp_html_pack().
 * @param {string} text
 * @returns {Float64Array}
 */
function unpack(text) {
	const numbers = new Float64Array(text.length);
	let count = 0, scale = 1;
	for (let i = 0; i < text.length; i++) {
		const digit = text.charCodeAt(i) - 63;
		numbers[count] += digit % 32 * scale;
		scale = digit < 32 ? 1 : scale * 32;
		count += Number(digit < 32);
	}
	return numbers.subarray(0, count);
}

/** @type {{ title: string, filters: string, notes: string[], layers: Layer[] }} */
const about = readPart("about");
/** @type {View[]} */
const views = readPart("tables").views;
/** @type {WatchedFile[]} */
const files = readPart("files").files;
/** @type {{ slices: number, start?: number, width?: number, startNs?: string, widthNs?: string, layers: any[] }} */
const timing = readPart("weights");

/**
 * Node 0 is the root, and a caller comes before its callees.
 * @returns {{ size: number, frames: Frame[], caller: Int32Array, frame: Int32Array, callees: number[][],
 *   colourings: Colouring[] }}
 */
function readTree() {
	const { names, labels, colourings, ...packed } = readPart("graph");
	const details = unpack(packed.details), aliases = unpack(packed.aliases);
	const nodes = unpack(packed.nodes), size = nodes.length / 2;
	const frames = names.map((name, i) => {
		const object = labels[details[3 * i]], kind = labels[details[3 * i + 1]], level = details[3 * i + 2];
		return {
			name, kind, objects: object ? [object] : [],
			label: kind === "inlined" ? `${name} (inlined)` : name,
			level: level ? `[${String.fromCharCode(level)}] ` : "",
		};
	});
	for (let i = 0; i < aliases.length; i += 2)
		frames[aliases[i]].objects.push(labels[aliases[i + 1]]);
	const caller = Int32Array.from({ length: size }, (_, i) => i - nodes[2 * i]);
	const frame = Int32Array.from({ length: size }, (_, i) => nodes[2 * i + 1]);
	const callees = Array.from({ length: size }, () => []);
	for (let node = 1; node < size; node++)
		callees[caller[node]].push(node);
	return { size, frames, caller, frame, callees, colourings };
}

const tree = readTree();

/**
 * What ends at each node. A wait that began before the range counts too, as it does with --time.
 * @param {number} layer
 * @param {Slices} range
 * @param {"cells" | "hidden"} part What the graph shows, or what filters hide, which is all at the root.
 * @returns {NodeSums}
 */
function ownSums(layer, { from, to }, part) {
	const stored = timing.layers[layer], { waits } = about.layers[layer];
	const cells = (stored.unpacked ??= {})[part] ??= unpack(stored[part]);
	const sums = { samples: new Float64Array(tree.size), period: new Float64Array(tree.size) };
	for (let i = 0, cell = 0; i < cells.length; i += waits ? 4 : 3) {
		cell += cells[i];
		const slice = Math.floor(cell / tree.size), node = cell - slice * tree.size;
		if (slice < from || slice >= to)
			continue;
		const samples = cells[i + 1], zigzag = cells[i + 2];
		sums.samples[node] += samples + (waits && slice === from ? cells[i + 3] : 0);
		sums.period[node] += samples * stored.step + (zigzag % 2 ? -(zigzag + 1) : zigzag) / 2;
	}
	return sums;
}

/** @type {Slices} */
const ALL_SLICES = { from: 0, to: timing.slices };

const REAL_FORMAT = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });
const COUNT_FORMAT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @type {(number: number) => string} */
const formatCount = number => COUNT_FORMAT.format(number);
/** @type {(number: number) => string} */
const formatReal = number => (Math.abs(number) < 1000 ? REAL_FORMAT : COUNT_FORMAT).format(number);
/** @type {(part: number, whole: number, decimals?: number) => string} */
const formatShare = (part, whole, decimals = 2) => `${(whole ? 100 * part / whole : 0).toFixed(decimals)}%`;

/**
 * @param {number} period
 * @param {string} unit
 * @returns {string}
 */
function formatPeriod(period, unit) {
	if (unit !== "ns")
		return `${formatCount(period)} ${unit}`;
	return period >= 1e9 ? `${formatReal(period / 1e9)} s` : `${formatReal(period / 1e6)} ms`;
}

/**
 * Clears the canvas, and returns a context that draws in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} height
 * @returns {CanvasRenderingContext2D}
 */
function freshContext(canvas, height) {
	canvas.style.height = `${height}px`;
	canvas.width = canvas.clientWidth * devicePixelRatio;
	canvas.height = height * devicePixelRatio;
	const context = canvas.getContext("2d");
	context.scale(devicePixelRatio, devicePixelRatio);
	context.font = "12px system-ui, sans-serif";
	context.textBaseline = "middle";
	return context;
}

/**
 * @param {PointerEvent} event
 * @param {string} text To stand beside the pointer; "" for none.
 */
function showTip({ clientX, clientY }, text) {
	const tip = byId("tip"), margin = 14;
	tip.textContent = text;
	tip.hidden = !text;
	tip.style.left = "0";
	const room = document.documentElement.clientWidth - tip.offsetWidth;
	tip.style.left = `${clamp(clientX + margin, 0, room)}px`;
	tip.style.top = `${Math.max(clientY - margin - tip.offsetHeight, 0)}px`;
}
