// The flame graph. Only boxes of a pixel or more, near the window, become
// elements, so a view costs about the same however large the profile is.

const LEAST_BOX_PX = 1.5;
const LEAST_NAMED_PX = 24;
// Rows are drawn in bands of this many, with one to spare on each side.
const BAND_ROWS = 40;
const LONGEST_NAME = 400;

// The data of flame.c. A box's callees are those after it and before its `end`.
function readTree(element) {
	const tree = JSON.parse(element.querySelector(".about").textContent);
	for (const column of ["name", "depth", "parent", "end"])
		tree[column] = new Uint32Array(tree.count);
	for (const column of ["start", "total", "waiting"])
		tree[column] = new Float64Array(tree.count);
	const { name, depth, parent, end, start, total, waiting } = tree;
	const path = [];
	let i = 0;
	for (const piece of element.querySelectorAll(".boxes"))
		for (const word of piece.textContent.split(" ")) {
			[name[i], depth[i], start[i], total[i], waiting[i]] = word.includes(",")
				? word.split(",")
				: [word, depth[i - 1] + 1, start[i - 1], total[i - 1], waiting[i - 1]];
			while (path.length > depth[i])
				end[path.pop()] = i;
			parent[i] = path.at(-1) ?? 0;
			path.push(i++);
		}
	for (const open of path)
		end[open] = i;
	return tree;
}

// Which names match, how many boxes before each one do, and their total, in
// which a match below another counts once.
function searchTree(tree, test) {
	const names = tree.names.map((name, i) => i > 0 && test(name));
	const before = new Uint32Array(tree.count + 1);
	let total = 0;
	for (let i = 0, counted = 0; i < tree.count; i++) {
		const matches = names[tree.name[i]];
		before[i + 1] = before[i] + matches;
		if (matches && i >= counted) {
			total += tree.total[i];
			counted = tree.end[i];
		}
	}
	return { names, before, total };
}

// What a view shows, as shapes. Neighbours too narrow to see become one shape,
// a crowd, since a gap would pass for their caller's own time.
function shapesOf(tree, view, least, found) {
	const { depth, parent, end, start, total } = tree;
	const shapes = [];
	const pending = [view.box];
	for (let box = view.box; box; ) {
		box = parent[box];
		shapes.push({ box, depth: depth[box], from: view.from, to: view.to, above: true });
	}
	while (pending.length) {
		const box = pending.pop();
		const crowds = [];
		shapes.push({ box, depth: depth[box], from: start[box], to: start[box] + total[box] });
		for (let i = box + 1; i < end[box]; i = end[i]) {
			if (start[i] >= view.to || start[i] + total[i] <= view.from)
				continue;
			if (total[i] >= least) {
				pending.push(i);
				continue;
			}
			if (crowds.at(-1)?.to !== start[i])
				crowds.push({ box, depth: depth[i], from: start[i], crowd: 0 });
			const crowd = crowds.at(-1);
			crowd.to = start[i] + total[i];
			crowd.crowd++;
			crowd.match ||= found !== null && found.before[end[i]] > found.before[i];
		}
		for (const crowd of crowds)
			if (crowd.to - crowd.from >= least)
				shapes.push(crowd);
	}
	return shapes;
}

function shadeOf(name) {
	let hash = 0;
	for (const c of name.slice(0, 64))
		hash = (hash * 31 + c.charCodeAt(0)) % 1009;
	return `shade${hash % 4}`;
}

class Flame {
	// `resized` is told the graph's height whenever that is set.
	constructor(element, resized = () => {}) {
		this.element = element;
		this.resized = resized;
		this.tree = readTree(element);
		this.group = element.querySelector("g");
		this.found = null;
		this.shapeOf = new WeakMap();
		this.input = html("input", {
			type: "search", placeholder: "Search", "aria-label": "Search the flame graph",
		});
		this.reset = html("button", {}, "Zoom out");
		this.status = html("span", { class: "status" });
		this.tools = html("div", { class: "tools" }, this.input, this.reset, this.status);
		this.listen();
		this.zoomTo(0);
	}

	listen() {
		const shapeAt = (event) => this.shapeOf.get(event.target.closest(".box"));
		this.group.onclick = (event) => this.open(shapeAt(event), event.clientX);
		this.group.onmouseover = (event) => this.tell(shapeAt(event));
		this.group.onmouseleave = () => this.tell();
		this.reset.onclick = () => this.zoomTo(0);
		this.input.oninput = () => this.search(this.input.value);
		addEventListener("keydown", (event) => event.key === "Escape" && this.zoomTo(0));
		addEventListener("resize", () => this.layOut());
		addEventListener("scroll", () => this.band !== this.bandInView() && this.draw(), true);
	}

	search(query, test = matcher(query)) {
		this.input.value = query;
		this.found = query ? searchTree(this.tree, test) : null;
		this.group.classList.toggle("searching", this.found !== null);
		this.layOut();
	}

	zoomTo(box, from = this.tree.start[box], to = from + this.tree.total[box]) {
		this.view = { box, from, to };
		this.reset.disabled = to - from === this.tree.total[0];
		this.layOut();
	}

	// A crowd may fill the view, so it opens about the place that was clicked.
	open(shape, clientX) {
		if (!shape.crowd)
			return this.zoomTo(shape.box);
		const { from, to } = this.view;
		const { left, width } = this.bounds();
		const span = Math.min(shape.to - shape.from, (to - from) / 10);
		const middle = from + ((clientX - left) / width) * (to - from);
		const first = Math.max(shape.from, Math.min(middle - span / 2, shape.to - span));
		this.zoomTo(shape.box, first, first + span);
	}

	// A nested svg element's own bounds are those of what is drawn in it.
	bounds() {
		const { e: left, f: top } = this.group.getScreenCTM();
		return { left, top, width: Math.max(this.element.width.baseVal.value, 1) };
	}

	layOut() {
		const { from, to } = this.view;
		const least = (LEAST_BOX_PX * (to - from)) / this.bounds().width;
		this.shapes = to > from ? shapesOf(this.tree, this.view, least, this.found) : [];
		const rows = this.shapes.reduce((most, shape) => Math.max(most, shape.depth + 1), 1);
		this.element.setAttribute("height", rows * this.tree.rowPx);
		this.resized(rows * this.tree.rowPx);
		this.draw();
		this.tell();
	}

	bandInView() {
		return Math.max(0, Math.floor(-this.bounds().top / this.tree.rowPx / BAND_ROWS));
	}

	draw() {
		this.band = this.bandInView();
		const first = (this.band - 1) * BAND_ROWS;
		const last = first + 3 * BAND_ROWS + innerHeight / this.tree.rowPx;
		const { width } = this.bounds();
		const drawn = document.createDocumentFragment();
		for (const shape of this.shapes)
			if (shape.depth >= first && shape.depth <= last)
				drawn.append(this.elementOf(shape, width));
		this.group.replaceChildren(drawn);
	}

	nameOf(shape) {
		return shape.crowd
			? `${countText(shape.crowd)} narrow frames`
			: this.tree.names[this.tree.name[shape.box]].slice(0, LONGEST_NAME);
	}

	classOf(shape) {
		const { classes, kinds, name, total, waiting } = this.tree;
		if (shape.crowd)
			return shape.match ? "crowd match" : "crowd";
		const kind = classes[kinds[name[shape.box]]];
		const waits = waiting[shape.box] === total[shape.box] && !/blocked|runnable/.test(kind);
		return `${waits ? "waits" : kind} ${shadeOf(this.nameOf(shape))}` +
			(shape.above ? " above" : "") +
			(this.found?.names[name[shape.box]] ? " match" : "");
	}

	elementOf(shape, viewPx) {
		const { rowPx, total, waiting } = this.tree;
		const span = this.view.to - this.view.from;
		const from = Math.max(shape.from, this.view.from);
		const share = (Math.min(shape.to, this.view.to) - from) / span;
		const waits = shape.crowd || shape.above ? 0 : waiting[shape.box] / total[shape.box];
		const full = { width: "100%", height: "100%" };
		const element = svg("svg", {
			class: `box ${this.classOf(shape)}`,
			x: `${(100 * (from - this.view.from)) / span}%`,
			y: shape.depth * rowPx,
			width: `${100 * share}%`,
			height: rowPx,
		}, svg("title", {}, `${this.nameOf(shape)}\n${this.costOf(shape)}`), svg("rect", full));
		if (waits > 0 && waits < 1)
			element.append(svg("rect", { class: "waits", x: `${100 * (1 - waits)}%`, ...full }),
				svg("rect", { class: "outline", ...full }));
		if (share * viewPx >= LEAST_NAMED_PX)
			element.append(svg("text", { x: 4, y: 13 }, this.nameOf(shape)));
		this.shapeOf.set(element, shape);
		return element;
	}

	amountOf(amount) {
		const { scale, total, unit } = this.tree;
		return `${percentText(amount / total[0])}, ${amountText(scale, amount * unit)}`;
	}

	costOf(shape) {
		const { scale, total, unit, waiting } = this.tree;
		if (shape.crowd)
			return this.amountOf(shape.to - shape.from);
		const waited = waiting[shape.box] * unit;
		return this.amountOf(total[shape.box]) +
			(waited ? `, of which ${amountText(scale, waited)} waiting` : "");
	}

	tell(shape) {
		this.status.textContent =
			shape ? `${this.costOf(shape)}: ${this.nameOf(shape)}`
			: !this.tree.total[0] ? "There are no samples."
			: !this.found ? "Callers are above their callees. Click a frame to zoom." +
				(this.tree.waiting[0] ? " The pale blue part of a frame is waiting." : "")
			: this.found.total ? `Matches hold ${this.amountOf(this.found.total)}`
			: "No frame matches.";
	}
}

// A file of its own fills the window, and its tools stay in sight.
function startPicture() {
	const TOOLS_PX = 34;
	const root = document.documentElement;
	const element = document.getElementById("flame");
	const top = element.y.baseVal.value;
	const bar = svg("foreignObject", { y: top, width: "100%", height: TOOLS_PX });
	root.setAttribute("width", "100%");
	element.setAttribute("y", top + TOOLS_PX);
	const flame = new Flame(element, (px) => root.setAttribute("height", top + TOOLS_PX + px));
	bar.append(flame.tools);
	root.append(bar);
	addEventListener("scroll", () => bar.setAttribute("y", Math.max(top, scrollY)));
}
