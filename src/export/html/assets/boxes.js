// The boxes of a flame graph, made only as they come into view.

/**
 * The samples of the chosen event in the chosen range.
 * @typedef {object} Weights
 * @property {NodeSums[]} own Of the layer that gives the widths, then of the one it is compared with.
 * @property {NodeSums[]} totals Likewise, with all that each node calls.
 * @property {Sums} whole What shares are of: as in the text report, also what filters hide.
 */

/**
 * The nodes of some frames, and the ways to them.
 * @typedef {{ frames: boolean[], atOrAbove: Uint8Array, atOrBelow: Uint8Array, outermost: number[] }} Marks
 */

const MAX_MATCHES = 100;

/**
 * @param {number[]} layers
 * @param {Slices} range
 * @returns {Weights}
 */
function weightsOf(layers, range) {
	const own = layers.map(layer => ownSums(layer, range, "cells")), hidden = ownSums(layers[0], range, "hidden");
	const totals = own.map(side => ({ samples: side.samples.slice(), period: side.period.slice() }));
	for (const sums of totals.flatMap(Object.values))
		for (let node = tree.size - 1; node > 0; node--)
			sums[tree.caller[node]] += sums[node];
	const whole = { samples: totals[0].samples[0] + hidden.samples[0], period: totals[0].period[0] + hidden.period[0] };
	return { own, totals, whole };
}

/**
 * @param {boolean[]} frames
 * @returns {Marks}
 */
function marksOf(frames) {
	const atOrAbove = new Uint8Array(tree.size), atOrBelow = new Uint8Array(tree.size), outermost = [];
	for (let node = 1; node < tree.size; node++) {
		const here = Number(frames[tree.frame[node]]), above = atOrAbove[tree.caller[node]];
		atOrAbove[node] = above | here;
		atOrBelow[node] = here;
		if (here && !above)
			outermost.push(node);
	}
	for (let node = tree.size - 1; node > 0; node--)
		atOrBelow[tree.caller[node]] |= atOrBelow[node];
	return { frames, atOrAbove, atOrBelow, outermost };
}

/** @type {(numbers: Float64Array, nodes: number[]) => number} */
const sumAt = (numbers, nodes) => nodes.reduce((total, node) => total + numbers[node], 0);

/**
 * @param {number[]} nodes
 * @returns {[number, number[]][]} Each frame with the positions of its nodes. The root is left out.
 */
function groupByFrame(nodes) {
	const groups = new Map();
	nodes.forEach((node, i) => {
		const frame = tree.frame[node];
		if (node)
			(groups.get(frame) ?? groups.set(frame, []).get(frame)).push(i);
	});
	return [...groups];
}

// A subclass has children, leadsTo() and valueIn(). Children may have no weight in the range.
class Box {
	/**
	 * @param {any} parent
	 * @param {number} frame
	 * @param {NodeSums[]} sides
	 * @param {number[]} nodes Those whose sums it has.
	 */
	constructor(parent, frame, sides, nodes) {
		this.parent = parent;
		this.frame = frame;
		this.sides = sides;
		this.nodes = nodes;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		/** @type {Sums[]} */
		this.sums = sides.map(side => ({ samples: sumAt(side.samples, nodes), period: sumAt(side.period, nodes) }));
		this.weight = this.sums[0].period;
		this.name = tree.frames[frame].name;
		/** @type {any[] | undefined} */
		this.made = undefined;
	}

	/** @returns {any[]} The boxes from just past the root to this one. */
	path() {
		const boxes = [];
		for (let box = this; box.parent; box = box.parent)
			boxes.push(box);
		return boxes.reverse();
	}
}

// The nodes that lie on one path from the root or the focus, with all that they call.
class CallBox extends Box {
	/**
	 * @param {Weights} weights
	 * @param {Focus | null} focus
	 * @returns {CallBox}
	 */
	static root({ totals }, focus) {
		return new CallBox(null, 0, totals, focus?.nodes ?? [0]);
	}

	/** @returns {CallBox[]} By name, so that a box keeps its place from one range to the next. */
	get children() {
		if (this.made)
			return this.made;
		const isFocus = !this.parent && this.nodes[0] !== 0;
		const next = isFocus ? this.nodes : this.nodes.flatMap(node => tree.callees[node]);
		return this.made = groupByFrame(next)
			.map(([frame, members]) => new CallBox(this, frame, this.sides, members.map(i => next[i])))
			.sort((a, b) => compare(a.name, b.name));
	}

	/**
	 * @param {Marks} marks
	 * @returns {boolean}
	 */
	leadsTo({ atOrBelow }) {
		return this.nodes.some(node => atOrBelow[node]);
	}

	/**
	 * @param {Colouring} colouring
	 * @returns {{ value: Value, of?: number }} With a frame where the value is that function's in all.
	 */
	valueIn(colouring) {
		if (!this.parent && this.nodes.length > 1 && this.children.length === 1)
			return this.children[0].valueIn(colouring);
		return this.nodes.length === 1 ? { value: colouring.nodes[this.nodes[0]] }
			: { value: this.parent ? colouring.inclusive[this.frame] : null, of: this.frame };
	}
}

// The stacks that end alike, or that reach the focus alike.
class InvertedBox extends Box {
	/**
	 * @param {Weights} weights
	 * @param {Focus | null} focus
	 * @returns {InvertedBox}
	 */
	static root({ own, totals }, focus) {
		if (focus?.isCode)
			return new InvertedBox(null, 0, totals, focus.nodes, focus.nodes, "inclusive");
		const ends = [...tree.frame.keys()].filter(node => !focus || focus.inside[node]);
		return new InvertedBox(null, 0, own, ends, ends, "frames");
	}

	/**
	 * @param {InvertedBox | null} parent
	 * @param {number} frame
	 * @param {NodeSums[]} sides
	 * @param {number[]} ends
	 * @param {number[]} nexts For each end, the next node outwards.
	 * @param {"frames" | "inclusive"} values Those of a colouring that go with the sides.
	 */
	constructor(parent, frame, sides, ends, nexts, values) {
		super(parent, frame, sides, ends);
		this.nexts = nexts;
		this.values = values;
		/** @type {number} */
		this.first = this.depth > 1 ? parent.first : frame;
	}

	/** @returns {InvertedBox[]} */
	get children() {
		return this.made ??= groupByFrame(this.nexts).map(([frame, members]) =>
			new InvertedBox(this, frame, this.sides, members.map(i => this.nodes[i]),
				members.map(i => tree.caller[this.nexts[i]]), this.values))
			.sort((a, b) => b.weight - a.weight);
	}

	/**
	 * @param {Marks} marks
	 * @returns {boolean}
	 */
	leadsTo({ atOrAbove }) {
		return this.nexts.some(node => atOrAbove[node]);
	}

	/**
	 * @param {Colouring} colouring
	 * @returns {{ value: Value, of?: number }} As for a CallBox.
	 */
	valueIn(colouring) {
		if (!this.parent && this.values === "inclusive" && this.children.length === 1)
			return this.children[0].valueIn(colouring);
		if (!this.parent)
			return { value: this.nodes.length === tree.size ? colouring.nodes[0] : null };
		return { value: colouring[this.values][this.first], of: this.first };
	}
}

/** @typedef {CallBox | InvertedBox} AnyBox */

/**
 * The widest boxes that match and lie past no other match, the widest first.
 * @param {AnyBox} root
 * @param {Marks} marks
 * @returns {AnyBox[]}
 */
function matchingBoxes(root, marks) {
	const found = [], waiting = [root];
	while (waiting.length && found.length < MAX_MATCHES) {
		const box = waiting.pop();
		if (marks.frames[box.frame]) {
			found.push(box);
			continue;
		}
		for (const child of box.children)
			if (child.weight > 0 && (marks.frames[child.frame] || child.leadsTo(marks)))
				insertByWeight(waiting, child);
	}
	return found;
}

/**
 * @param {AnyBox[]} boxes The lightest first.
 * @param {AnyBox} box
 */
function insertByWeight(boxes, box) {
	let low = 0;
	for (let high = boxes.length; low < high;) {
		const middle = (low + high) >> 1;
		if (boxes[middle].weight <= box.weight)
			low = middle + 1;
		else
			high = middle;
	}
	boxes.splice(low, 0, box);
}
