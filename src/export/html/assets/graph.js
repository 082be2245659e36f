// Draws boxes, and follows the pointer and the keys. The canvas is as high as what is in view.

const ROW_HEIGHT = 19, MIN_BOX_WIDTH = 0.7;

class Graph {
	// The listener hears of the box to describe, and of each zoom.
	constructor(frame, listener) {
		Object.assign(this, { frame, listener, canvas: frame.querySelector("canvas"), trail: [] });
		frame.onscroll = () => this.draw();
		frame.onkeydown = event => this.press(event);
		frame.onfocus = frame.onblur = () => this.draw();
		this.canvas.onpointermove = event => {
			const box = this.boxAt(event);
			this.canvas.title = box?.name ?? "";
			listener.describe(box ?? this.cursor);
		};
		this.canvas.onpointerleave = () => listener.describe(this.cursor);
		this.canvas.onclick = event => this.zoom(this.boxAt(event));
	}

	// Stays zoomed to the same frames, as far as the new boxes have them.
	show(root) {
		const inverted = root instanceof InvertedBox;
		const trail = inverted === this.inverted ? this.trail : [];
		let top = root;
		for (const frame of trail) {
			const child = top.children.find(box => box.frame === frame);
			if (!child)
				break;
			top = child;
		}
		Object.assign(this, { root, inverted });
		this.zoom(top);
		this.trail = trail;
	}

	zoom(box) {
		if (!box)
			return;
		this.top = box;
		this.trail = box.path().map(step => step.frame);
		this.layOut();
		this.frame.scrollTop = this.inverted ? this.yOf(Math.max(box.depth - 3, 0))
			: this.yOf(box.depth - 4) - this.frame.clientHeight;
		this.point(box);
		this.listener.zoomed(box);
	}

	// Each of the rows holds { box, x, width }, from left to right.
	layOut() {
		const width = this.canvas.clientWidth, scale = width / this.top.weight;
		this.rows = [this.root, ...this.top.path()].map(box => [{ box, x: 0, width }]);
		for (;;) {
			const row = [];
			for (let { box, x } of this.rows.at(-1)) {
				for (const child of box.children) {
					if (child.weight * scale >= MIN_BOX_WIDTH)
						row.push({ box: child, x, width: child.weight * scale });
					x += child.weight * scale;
				}
			}
			if (!row.length)
				break;
			this.rows.push(row);
		}
		this.canvas.parentNode.style.height = `${this.rows.length * ROW_HEIGHT}px`;
		this.canvas.style.height = 0;
	}

	yOf(depth) {
		return ROW_HEIGHT * (this.inverted ? depth : this.rows.length - 1 - depth);
	}

	boxAt({ offsetX, offsetY }) {
		const row = Math.floor((offsetY + this.frame.scrollTop) / ROW_HEIGHT);
		return this.rows[this.inverted ? row : this.rows.length - 1 - row]
			?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box;
	}

	draw() {
		const { clientHeight, scrollTop } = this.frame, context = freshContext(this.canvas, clientHeight);
		context.strokeStyle = themeColour("text");
		context.lineWidth = 2;
		this.rows.forEach((row, depth) => {
			const y = this.yOf(depth) - scrollTop;
			context.globalAlpha = depth < this.top.depth ? 0.55 : 1;
			if (y > -ROW_HEIGHT && y < clientHeight)
				row.forEach(placed => this.drawBox(context, placed, y));
		});
	}

	drawBox(context, { box, x, width }, y) {
		context.fillStyle = !this.matches ? this.colours.fill(box)
			: this.matches[box.frame] ? matchColour() : neutral();
		context.fillRect(x, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
		if (box === this.cursor && this.frame.matches(":focus-visible"))
			context.strokeRect(x + 1, y + 1, Math.max(width - 3, 1), ROW_HEIGHT - 3);
		if (width < 28)
			return;
		let label = box.name.slice(0, width / 3);
		const room = width - 8, needed = context.measureText(label).width;
		if (needed > room || label !== box.name)
			label = `${label.slice(0, Math.max(label.length * Math.min(room / needed, 1) - 2, 1))}…`;
		context.fillStyle = context.strokeStyle;
		context.fillText(label, x + 4, y + ROW_HEIGHT / 2, room);
	}

	point(box) {
		if (!box)
			return;
		const y = this.yOf(box.depth), { scrollTop, clientHeight } = this.frame;
		this.cursor = box;
		this.frame.scrollTop = Math.min(Math.max(scrollTop, y + ROW_HEIGHT - clientHeight), y);
		this.draw();
		this.listener.describe(box);
	}

	press(event) {
		const { cursor } = this, boxesAt = depth => (this.rows[depth] ?? []).map(placed => placed.box);
		const row = boxesAt(cursor.depth);
		const outwards = () => this.point(boxesAt(cursor.depth + 1).filter(box => box.parent === cursor)
			.sort((a, b) => b.weight - a.weight)[0]);
		const inwards = () => this.point(cursor.parent);
		const action = {
			ArrowLeft: () => this.point(row[row.indexOf(cursor) - 1]),
			ArrowRight: () => this.point(row[row.indexOf(cursor) + 1]),
			ArrowUp: this.inverted ? inwards : outwards,
			ArrowDown: this.inverted ? outwards : inwards,
			Enter: () => this.zoom(cursor),
			Backspace: () => this.zoom(this.top.parent),
			Escape: () => this.zoom(this.root),
		}[event.key];
		if (action && !event.altKey) {
			event.preventDefault();
			action();
		}
	}
}
