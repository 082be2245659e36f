// The page's data, as src/export/html writes it, and what all parts use to show it.

const byId = id => document.getElementById(id);
const readPart = name => JSON.parse(byId(`${name}-data`).textContent);

// Strings among the children become text, never markup.
function element(tag, properties, ...children) {
	const made = Object.assign(document.createElement(tag), properties);
	made.append(...children);
	return made;
}

// The reverse of xp_html_pack().
function unpack(text) {
	const numbers = new Float64Array(text.length);
	let count = 0, scale = 1;
	for (let i = 0; i < text.length; i++) {
		const digit = text.charCodeAt(i) - 63;
		numbers[count] += digit % 32 * scale;
		scale = digit < 32 ? 1 : scale * 32;
		count += digit < 32;
	}
	return numbers.subarray(0, count);
}

const about = readPart("about");
const { views } = readPart("tables");
const { files } = readPart("files");
const timing = readPart("weights");

// Node 0 is the root, and a caller comes before its callees.
const tree = (({ names, labels, colourings, ...packed }) => {
	const details = unpack(packed.details), nodes = unpack(packed.nodes), size = nodes.length / 2;
	const frames = names.map((name, i) =>
		({ name, object: labels[details[2 * i]], kind: labels[details[2 * i + 1]] }));
	const caller = Int32Array.from({ length: size }, (_, i) => i - nodes[2 * i]);
	const frame = Int32Array.from({ length: size }, (_, i) => nodes[2 * i + 1]);
	const callees = Array.from({ length: size }, () => []);
	for (let node = 1; node < size; node++)
		callees[caller[node]].push(node);
	return { size, frames, caller, frame, callees, colourings };
})(readPart("graph"));

// Calls visit(slice, node, samples, period) for all of a layer.
function forEachCell(layer, visit) {
	const stored = timing.layers[layer], cells = stored.numbers ??= unpack(stored.cells);
	for (let i = 0, cell = 0; i < cells.length; i += 3) {
		cell += cells[i];
		const slice = Math.floor(cell / tree.size), odd = cells[i + 2] % 2;
		visit(slice, cell - slice * tree.size, cells[i + 1],
		      cells[i + 1] * stored.step + (odd ? -(cells[i + 2] + 1) : cells[i + 2]) / 2);
	}
}

// The samples and periods that end at each node, in the slices [from, to) or else in all.
function ownSums(layer, range) {
	const { from, to } = range ?? { from: 0, to: timing.slices };
	const sums = { samples: new Float64Array(tree.size), period: new Float64Array(tree.size) };
	forEachCell(layer, (slice, node, samples, period) => {
		if (slice >= from && slice < to) {
			sums.samples[node] += samples;
			sums.period[node] += period;
		}
	});
	return sums;
}

const formatCount = number => number.toLocaleString("en-US");
const formatReal = number => number.toLocaleString("en-US", Math.abs(number) < 1000
	? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 });
const formatShare = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(2)}%`;

function formatPeriod(period, unit) {
	if (unit !== "ns")
		return `${formatCount(period)} ${unit}`;
	return period >= 1e9 ? `${formatReal(period / 1e9)} s` : `${formatReal(period / 1e6)} ms`;
}

const themeColour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

// Clears the canvas, and returns a context that draws in CSS pixels.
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
