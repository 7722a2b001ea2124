// The processes, each below its parent, as `profkit tree --by command` has them.
/** @import { Chooser } from "./choice.js" */
/** @import { Selected } from "./selection.js" */
import { button, byId, html } from "./dom.js";
import { amountNode, clipped, countText, percentText } from "./text.js";

const FIRST_BRANCHES = 8;
const MORE_BRANCHES = 100;
const LONGEST_COMMAND = 70;

/**
 * The processes with one command line whose parents are all in one branch.
 * @typedef {object} Branch
 * @property {number[]} members
 * @property {number} depth
 * @property {number} self
 * @property {number} total
 */

export class ProcessTree {
	/**
	 * @param {PageData} data
	 * @param {Chooser} chooser
	 */
	constructor(data, chooser) {
		this.data = data;
		this.chooser = chooser;
		this.limit = FIRST_BRANCHES;
		/** @type {number[][]} By parent. Those without one come last. */
		this.children = [...data.processes, null].map(() => []);
		data.processes.forEach(({ parent }, process) => this.children.at(parent)?.push(process));
		this.table = html("table", { class: "rows" });
		this.more = button("", () => {});
		byId("processes").append(html("h2", {}, "Processes"), this.table, html("div", { class: "tools" }, this.more,
			html("span", { class: "hint" }, "Total adds a process's children, and not its wait for them. Click a command to see it alone.")));
	}

	/**
	 * Each is followed by its own branches, the heaviest first.
	 * @param {Float64Array} self By process, as is the next.
	 * @param {Float64Array} total
	 */
	branches(self, total) {
		/** @type {(parents: number[], depth: number) => Branch[]} */
		const below = (parents, depth) => {
			/** @type {Branch[]} */
			const byLine = [];
			for (const process of parents.flatMap((parent) => this.children.at(parent) ?? []).filter((each) => total[each])) {
				const branch = (byLine[this.data.processes[process].line] ??= { members: [], depth, self: 0, total: 0 });
				branch.members.push(process);
				branch.self += self[process];
				branch.total += total[process];
			}
			return byLine.filter(Boolean).sort((a, b) => a.total - b.total);
		};
		const all = [];
		for (let pending = below([-1], 0), branch; (branch = pending.pop()); pending = pending.concat(below(branch.members, branch.depth + 1)))
			all.push(branch);
		return all;
	}

	/** @param {Branch} branch */
	choose({ members }) {
		const chosen = new Set(members);
		for (const process of chosen)
			this.children[process].forEach((child) => chosen.add(child));
		const threads = new Set(this.data.contexts.filter(({ process }) => chosen.has(process)).map(({ thread }) => thread));
		this.chooser.choose({ threads: threads.size < this.data.threads.length ? [...threads].sort((a, b) => a - b) : [] });
	}

	/**
	 * @param {Branch} branch
	 * @param {number} whole
	 */
	rowOf(branch, whole) {
		const { members, depth, self, total } = branch, { scale, processes } = this.data;
		const { command } = processes[members[0]];
		return html("tr", {},
			html("td", { class: "function", style: `--depth:${depth}` },
				button(clipped(command, LONGEST_COMMAND), () => this.choose(branch), { class: "link name", title: command }),
				members.length > 1 ? html("small", {}, ` ×${countText(members.length)}`) : ""),
			html("td", { class: "minor" }, html("div", { class: "plot wide" }, html("span", { class: "root", style: `width:${(100 * total) / whole}%` }))),
			...[amountNode(scale, self), amountNode(scale, total), percentText(total, whole)].map((cell) => html("td", {}, cell)));
	}

	/** @param {Selected} selected */
	show(selected) {
		const { processes, contexts } = this.data;
		const self = new Float64Array(processes.length), total = self.slice();
		let whole = 0;
		contexts.forEach(({ process, waitsForChildren }, context) => {
			const weight = waitsForChildren ? 0 : selected.byContext[context];
			whole += weight;
			self[process] += weight;
			for (let at = process; weight && at >= 0; at = processes[at].parent)
				total[at] += weight;
		});
		const all = this.branches(self, total);
		// A branch is never heavier than the one above it, so the heaviest make a tree.
		const shown = new Set(all.toSorted((a, b) => b.total - a.total).slice(0, this.limit));
		this.table.replaceChildren(
			html("thead", {}, html("tr", {}, html("th", { class: "function" }, "Command"), html("th", { class: "minor" }),
				...["Self", "Total", "Share"].map((title) => html("th", {}, title)))),
			html("tbody", {}, ...all.filter((branch) => shown.has(branch)).map((branch) => this.rowOf(branch, whole))));
		this.more.hidden = all.length <= FIRST_BRANCHES;
		this.more.textContent = shown.size < all.length ? `Show more of ${countText(all.length)}` : "Show fewer";
		this.more.onclick = () => {
			this.limit = shown.size < all.length ? this.limit + MORE_BRANCHES : FIRST_BRANCHES;
			this.show(selected);
		};
	}
}
