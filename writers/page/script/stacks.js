// Stacks as a tree with weights. Node 0 is the root, and a node comes after its parent.

export class Stacks {
	/**
	 * @param {Column} parent
	 * @param {Column} func Each node's function. Siblings may have the same one.
	 * @param {Column} self
	 * @param {Column} selfWaiting The part of `self` that was waiting.
	 */
	constructor(parent, func, self, selfWaiting) {
		this.parent = parent;
		this.func = func;
		this.self = self;
		this.selfWaiting = selfWaiting;
		this.total = this.withCallees(self);
		this.waiting = this.withCallees(selfWaiting);
		// The lists of children, without those that weigh nothing. Zero ends one.
		this.firstChild = new Uint32Array(parent.length);
		this.nextSibling = new Uint32Array(parent.length);
		for (let node = parent.length - 1; node > 0; node--)
			if (this.total[node]) {
				this.nextSibling[node] = this.firstChild[parent[node]];
				this.firstChild[parent[node]] = node;
			}
	}

	/** @param {Column} values One for each node. */
	withCallees(values) {
		const sums = Float64Array.from(values);
		for (let node = sums.length - 1; node > 0; node--)
			sums[this.parent[node]] += sums[node];
		return sums;
	}

	/**
	 * Sums the nodes' totals by a key. A stack counts once for a key, however often it has it.
	 * @param {number} keys How many there are.
	 * @param {(node: number) => number} keyOf Below zero for a node that has none.
	 */
	sumBy(keys, keyOf) {
		const { parent, firstChild, nextSibling } = this;
		const total = new Float64Array(keys), waiting = new Float64Array(keys);
		const onPath = new Uint32Array(keys);
		for (let node = firstChild[0]; node; ) {
			const key = keyOf(node);
			if (key >= 0 && !onPath[key]++) {
				total[key] += this.total[node];
				waiting[key] += this.waiting[node];
			}
			let next = firstChild[node];
			for (; !next && node; node = parent[node]) {
				const left = keyOf(node);
				if (left >= 0)
					onPath[left]--;
				next = nextSibling[node];
			}
			node = next;
		}
		return { total, waiting };
	}
}
