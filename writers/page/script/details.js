// One function in one place: its whole name, its figures, its callers and callees, and its source.
/** @import { Chooser } from "./choice.js" */
/** @import { Arc } from "./figures.js" */
/** @import { Interval } from "./intervals.js" */
/** @import { Selected } from "./selection.js" */
/** @import { Report } from "./table.js" */
import { button, html } from "./dom.js";
import { arcsOf, longestWait } from "./figures.js";
import { amountInterval } from "./intervals.js";
import { sourceOf } from "./source.js";
import { functionLink, PUT_BACK } from "./table.js";
import { amountNode, amountText, countText, lengthText, percentText } from "./text.js";

const FIRST_ARCS = 8;
const MORE_ARCS = 100;

/**
 * @param {PageData} data
 * @param {Report} report
 * @param {number} chosen
 */
function figureList({ scale, hasStacks }, { figures, doubts, whole, hasTotals, mark }, chosen) {
	const row = figures.find(({ func }) => func === chosen);
	if (!row)
		return ["It has no time in what is chosen."];
	/** @param {number} weight */
	const cost = (weight) => `${percentText(weight, whole)}, ${amountText(scale, weight)}`;
	/** @param {Interval} interval */
	const bounds = ({ low, high }) => (doubts.samples ? ` (95% interval ${percentText(low, 1)} to ${percentText(high, 1)})` : "");
	const longest = longestWait(doubts.selected, chosen);
	const { lengths } = row;
	/** @type {(label: string, figure: string, remark?: string) => HTMLElement} */
	const item = (label, figure, remark = "") => html("span", {}, `${label} `, html("b", {}, figure), `${remark} `);
	return [
		item("Self", cost(row.self), bounds(row)),
		hasTotals ? item("Total", mark + cost(row.total), hasStacks ? bounds(amountInterval(doubts.total(row))) : "") : "",
		row.putBack ? item("Inferred in", percentText(row.putBack, whole)) : "",
		row.waiting ? item("Waiting", amountText(scale, row.waiting)) : "",
		longest ? item("Longest wait", lengthText(longest)) : "",
		row.calls ? item("Calls", countText(row.calls)) : "",
		...(lengths ? [
			item("Fastest call", lengthText(lengths.least)), item("Median", lengthText(lengths.median)), item("99th percentile", lengthText(lengths.p99)),
			item("Slowest", lengthText(lengths.most), ` at ${(lengths.slowestAt / 1e9).toFixed(3)} s`),
		] : []),
	];
}

/**
 * Why a caller that the source would lead one to expect is not listed.
 * @param {PageData} data
 * @param {Report} report
 * @param {number} chosen
 * @param {Arc[]} callers
 */
function missingCallers({ functions, tailCalls }, { mark, doubts: { selected: { doubted } } }, chosen, callers) {
	const known = tailCalls.filter(([caller, , callee]) => callee === chosen && callers.some(({ func }) => func === caller));
	const remarks = known.map(([caller, between]) =>
		`${functions[caller].name} really calls ${between}, which is missing above this function: it jumped on in a tail call.`);
	if (!known.length && callers.length && (mark || doubted.lacksJumpers))
		remarks.push("A caller that ends by jumping here (a tail call) may be missing. Its own caller is then listed instead.");
	return remarks.map((text) => html("p", { class: known.length ? "remark" : "hint" }, text));
}

export class Details {
	/**
	 * @param {PageData} data
	 * @param {Chooser} chooser
	 */
	constructor(data, chooser) {
		this.data = data;
		this.chooser = chooser;
		this.element = html("aside", { id: "details", tabindex: -1, "aria-label": "The chosen function", hidden: true });
		/** @type {Element | null} What gets the keyboard back when it closes. */
		this.opener = null;
		this.chosen = 0;
		document.body.append(this.element);
	}

	/**
	 * @param {Arc[]} arcs
	 * @param {Report} report
	 * @returns {HTMLElement}
	 */
	arcTable(arcs, report, limit = FIRST_ARCS) {
		const { data, chooser } = this;
		const { whole, mark } = report;
		const hasCalls = arcs.some(({ calls }) => calls !== undefined);
		const rows = arcs.slice(0, limit).map(({ func, weight, calls }) => html("tr", {},
			html("td", { class: "function" },
				func ? functionLink(data, chooser, func) : html("i", {}, data.hasStacks ? "none: the stack starts here" : "an unknown caller")),
			hasCalls ? html("td", {}, calls === undefined ? "-" : `${countText(calls)} call${calls === 1 ? "" : "s"}`) : "",
			html("td", {}, weight === null ? "-" : mark + percentText(weight, whole)),
			html("td", { class: "minor" }, ...(weight === null ? ["-"] : [mark, amountNode(data.scale, weight)]))));
		const element = html("div", {}, arcs.length ? html("table", { class: "rows" }, ...rows) : html("p", { class: "hint" }, "None."));
		if (arcs.length > limit)
			element.append(button(`and ${countText(arcs.length - limit)} more`,
				() => element.replaceWith(this.arcTable(arcs, report, limit + MORE_ARCS)), { class: "link" }));
		return element;
	}

	/**
	 * @param {Selected} selected
	 * @param {Report} report
	 * @param {number} chosen
	 */
	calls(selected, report, chosen) {
		if (!report.hasArcs)
			return [html("h3", {}, "Callers and callees"), html("p", { class: "hint" }, "This profile does not say who called whom.")];
		const { callers, callees } = arcsOf(this.data, selected, chosen);
		const isInCycle = [...callers, ...callees].some(({ weight }) => weight === null);
		return [
			html("div", { class: "callers" }, html("h3", {}, "Called by"), this.arcTable(callers, report),
				...(this.data.functions[chosen].isInlined ? [] : missingCallers(this.data, report, chosen, callers))),
			html("div", { class: "callees" }, html("h3", {}, "Calls"), this.arcTable(callees, report)),
			html("p", { class: "hint" }, isInCycle ? "A call inside a cycle has no time of its own." : ""),
			html("p", { class: "hint" }, report.figures.some(({ func, putBack }) => func === chosen && putBack) ? PUT_BACK : ""),
		];
	}

	/**
	 * @param {Selected} selected
	 * @param {Report} report
	 */
	show(selected, report) {
		const { data, chooser, element } = this;
		const chosen = data.functions.findIndex(({ name, isWait }, i) => i > 0 && !isWait && name === chooser.choice.function);
		const hadFocus = element.contains(document.activeElement);
		const opens = element.hidden && chosen > 0;
		element.hidden = chosen < 0;
		document.body.classList.toggle("has-details", chosen > 0);
		if (chosen < 0) {
			if (hadFocus && this.opener instanceof HTMLElement)
				this.opener.focus({ preventScroll: true });
			return;
		}

		const { name, whole, module, isInlined } = data.functions[chosen];
		const source = html("div", { class: "source" }, ...sourceOf(data, selected, chosen));
		element.replaceChildren(
			html("header", { class: "tools" },
				html("h2", {}, name), html("small", {}, [module, isInlined && "inlined"].filter(Boolean).join(", ")),
				button("Close", () => chooser.choose({ function: "" }))),
			whole ? html("code", { class: "whole" }, whole) : "",
			html("p", { class: "costs" }, ...figureList(data, report, chosen)),
			html("div", { class: "panes" }, html("div", { class: "calls" }, ...this.calls(selected, report, chosen)), source));
		if (opens || chosen !== this.chosen)
			element.scrollTop = 0;
		this.chosen = chosen;
		const hottest = source.querySelector(".hottest")?.getBoundingClientRect();
		const pane = source.getBoundingClientRect();
		if (hottest && hottest.bottom > pane.bottom)
			source.scrollTop = hottest.top - pane.top - pane.height / 2;
		if (opens)
			this.opener = document.activeElement;
		if (opens || hadFocus)
			element.focus({ preventScroll: true });
	}
}
