// The boxes of a flame graph, made only as they come into view.
// `sides` has the own sums of the layer that gives the widths, then of the one it is compared with.

class Box {
	constructor(parent, frame, sums) {
		Object.assign(this, { parent, frame, sums, weight: sums[0].period });
		this.depth = parent ? parent.depth + 1 : 0;
	}

	get name() {
		return tree.frames[this.frame].name;
	}

	get children() {
		return this.made ??= this.makeChildren().filter(box => box.weight > 0)
			.sort((a, b) => this.order(a, b));
	}

	// The boxes from just past the root to this one.
	path() {
		const boxes = [];
		for (let box = this; box.parent; box = box.parent)
			boxes.push(box);
		return boxes.reverse();
	}
}

// A node of the tree, with all that it calls.
class CallBox extends Box {
	static root(sides) {
		const totals = sides.map(own => ({ samples: own.samples.slice(), period: own.period.slice() }));
		for (const sums of totals.flatMap(Object.values))
			for (let node = tree.size - 1; node > 0; node--)
				sums[tree.caller[node]] += sums[node];
		return new CallBox(null, 0, totals);
	}

	constructor(parent, node, totals) {
		super(parent, tree.frame[node],
		      totals.map(side => ({ samples: side.samples[node], period: side.period[node] })));
		Object.assign(this, { node, totals });
	}

	makeChildren() {
		return tree.callees[this.node].map(node => new CallBox(this, node, this.totals));
	}

	// By name, so that a box keeps its place from one range to the next.
	order(a, b) {
		return (a.name > b.name) - (a.name < b.name);
	}

	valueIn(colouring) {
		return colouring.nodes[this.node];
	}
}

// The stacks that end alike. Each has the node that it ends at, and the next one outwards.
class InvertedBox extends Box {
	static root(sides) {
		const ends = [...tree.frame.keys()].filter(node => sides.some(own => own.samples[node]));
		return new InvertedBox(null, 0, sides, { ends, nexts: ends });
	}

	constructor(parent, frame, sides, stacks) {
		const over = sums => stacks.ends.reduce((sum, node) => sum + sums[node], 0);
		super(parent, frame, sides.map(own => ({ samples: over(own.samples), period: over(own.period) })));
		Object.assign(this, { sides, stacks, sampled: this.depth > 1 ? parent.sampled : frame });
	}

	makeChildren() {
		const groups = new Map();
		this.stacks.nexts.forEach((node, i) => {
			if (!node)
				return;
			let group = groups.get(tree.frame[node]);
			if (!group)
				groups.set(tree.frame[node], group = { ends: [], nexts: [] });
			group.ends.push(this.stacks.ends[i]);
			group.nexts.push(tree.caller[node]);
		});
		return [...groups].map(([frame, stacks]) => new InvertedBox(this, frame, this.sides, stacks));
	}

	order(a, b) {
		return b.weight - a.weight;
	}

	valueIn(colouring) {
		return this.parent ? colouring.frames[this.sampled] : colouring.nodes[0];
	}
}

// The period of the stacks that hold a matching frame, each counted once.
function matchedPeriod(own, matches) {
	const inside = new Uint8Array(tree.size);
	let period = 0;
	for (let node = 1; node < tree.size; node++) {
		inside[node] = inside[tree.caller[node]] || matches[tree.frame[node]];
		period += inside[node] * own.period[node];
	}
	return period;
}
