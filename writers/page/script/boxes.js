// The boxes of a flame graph, from the top or inverted. A box's children are found only when they
// are asked for, so a view costs about the same however large the profile is.
/** @import { Stacks } from "./stacks.js" */

/**
 * @typedef {object} Box
 * @property {number} func
 * @property {Box | null} parent
 * @property {number} depth
 * @property {number} total
 * @property {number} waiting
 * @property {number[]} nodes The nodes that it stands for.
 * @property {number[]} leaves If inverted: for each of those, the node whose own weight it has.
 * @property {Box[]} [children]
 */

/**
 * @param {Box | null} parent
 * @param {number} func
 * @returns {Box}
 */
function newBox(parent, func) {
	return { func, parent, depth: parent ? parent.depth + 1 : 0, total: 0, waiting: 0, nodes: [], leaves: [] };
}

export class BoxTree {
	/**
	 * @param {Stacks} stacks
	 * @param {boolean} isInverted
	 */
	constructor(stacks, isInverted) {
		this.stacks = stacks;
		this.isInverted = isInverted;
		this.root = { ...newBox(null, 0), total: stacks.total[0], waiting: stacks.waiting[0], nodes: [0] };
	}

	/**
	 * Waiting is drawn at the right of a box, so children that wait go there too. Else the heaviest is first.
	 * @param {Box} box
	 */
	childrenOf(box) {
		/** @param {Box} child */
		const waits = (child) => Math.round((1000 * child.waiting) / child.total);
		box.children ??= this.gather(box).sort((a, b) => waits(a) - waits(b) || b.total - a.total || a.func - b.func);
		return box.children;
	}

	/** @param {Box} box */
	gather(box) {
		const { parent, func, self, selfWaiting, total, waiting, firstChild, nextSibling } = this.stacks;
		/** @type {Map<number, Box>} */
		const children = new Map();
		/** @type {(node: number, weight: number, waited: number) => Box} */
		const add = (node, weight, waited) => {
			let child = children.get(func[node]);
			if (!child)
				children.set(func[node], (child = newBox(box, func[node])));
			child.nodes.push(node);
			child.total += weight;
			child.waiting += waited;
			return child;
		};
		/** @type {(node: number, leaf: number) => unknown} */
		const addCaller = (node, leaf) => node && self[leaf] && add(node, self[leaf], selfWaiting[leaf]).leaves.push(leaf);
		if (!this.isInverted)
			for (const node of box.nodes)
				for (let child = firstChild[node]; child; child = nextSibling[child])
					add(child, total[child], waiting[child]);
		else if (box.parent)
			box.nodes.forEach((node, i) => addCaller(parent[node], box.leaves[i]));
		else
			for (let node = 1; node < self.length; node++)
				addCaller(node, node);
		return [...children.values()];
	}

	/**
	 * The box at the end of a path of functions, or the last one on it that there is.
	 * @param {number[]} path
	 */
	follow(path) {
		let box = this.root;
		for (const func of path) {
			const child = this.childrenOf(box).find((each) => each.func === func);
			if (!child)
				break;
			box = child;
		}
		return box;
	}
}

/** @param {Box} box */
export function pathOf(box) {
	const path = [];
	for (let at = box; at.parent; at = at.parent)
		path.push(at.func);
	return path.reverse();
}

/** The stacks that have one of some functions. */
export class Matches {
	/**
	 * @param {BoxTree} tree
	 * @param {boolean[]} functions
	 */
	constructor(tree, functions) {
		const { parent, func, self, total } = tree.stacks;
		this.tree = tree;
		this.functions = functions;
		// Whether there is a match at a node or above it, and at it or below.
		this.above = new Uint8Array(func.length);
		this.below = new Uint8Array(func.length);
		for (let node = 1; node < func.length; node++)
			this.above[node] = +functions[func[node]] | this.above[parent[node]];
		for (let node = func.length - 1; node > 0; node--) {
			this.below[node] |= +(functions[func[node]] && total[node] > 0);
			this.below[parent[node]] |= this.below[node];
		}
		this.held = tree.stacks.withCallees(self.map((weight, node) => weight * this.above[node]));
	}

	/**
	 * The weight of the box's stacks that have a match.
	 * @param {Box} box
	 */
	weightIn(box) {
		const { self } = this.tree.stacks;
		return box.leaves.length
			? box.leaves.reduce((sum, leaf) => sum + self[leaf] * this.above[leaf], 0)
			: box.nodes.reduce((sum, node) => sum + this.held[node], 0);
	}

	/**
	 * Whether the box, or one that is drawn under it, matches.
	 * @param {Box} box
	 */
	isUnder(box) {
		const marks = this.tree.isInverted ? this.above : this.below;
		return box.nodes.some((node) => marks[node]);
	}
}
