// Stacks as a tree with weights. Node 0 is the root, and a node comes after its parent.

export class Stacks {
	/**
	 * @param {Column} parent
	 * @param {Column} func Each node's function. Siblings may have the same one.
	 * @param {Column} self
	 * @param {Column} selfWaiting The part of `self` that was waiting.
	 * @param {Column} [putBack] Whether each node's frame was inferred, and not sampled.
	 */
	constructor(parent, func, self, selfWaiting, putBack) {
		this.putBack = putBack;
		this.parent = parent;
		this.func = func;
		this.self = self;
		this.selfWaiting = selfWaiting;
		this.total = this.withCallees(self);
		this.waiting = this.withCallees(selfWaiting);
		// The lists of children, without those that weigh nothing. Zero ends one.
		this.firstChild = new Uint32Array(parent.length);
		this.nextSibling = new Uint32Array(parent.length);
		this.lastBelow = new Uint32Array(parent.length);
		for (let node = parent.length - 1; node > 0; node--)
			if (this.total[node]) {
				this.lastBelow[node] ||= node;
				this.lastBelow[parent[node]] = Math.max(this.lastBelow[parent[node]], this.lastBelow[node]);
				this.nextSibling[node] = this.firstChild[parent[node]];
				this.firstChild[parent[node]] = node;
			}
	}

	/** @param {Column} values One for each node. */
	withCallees(values) {
		const sums = new Float64Array(values), { parent } = this;
		for (let node = sums.length - 1; node > 0; node--)
			sums[parent[node]] += sums[node];
		return sums;
	}

	/**
	 * Sums the nodes' totals by a key. A stack counts once for a key, however often it has it. Below
	 * the first row of the tree, the nodes must be in depth-first order.
	 * @param {number} keys How many there are.
	 * @param {(node: number) => number} keyOf Below zero for a node that has none.
	 */
	sumBy(keys, keyOf) {
		const { parent, total, waiting, lastBelow } = this;
		const sums = { total: new Float64Array(keys), waiting: new Float64Array(keys) };
		// By key, the last node whose weight is already in the sum.
		const covered = new Uint32Array(keys);
		for (let node = 1; node < total.length; node++) {
			const key = total[node] ? keyOf(node) : -1;
			if (key >= 0 && (node > covered[key] || !parent[node])) {
				sums.total[key] += total[node];
				sums.waiting[key] += waiting[node];
				covered[key] = lastBelow[node];
			}
		}
		return sums;
	}
}
