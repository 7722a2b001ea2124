// The table of functions.
/** @import { Chooser } from "./choice.js" */
/** @import { Child } from "./dom.js" */
/** @import { Figures } from "./figures.js" */
/** @import { Amount, Doubts } from "./intervals.js" */
import { button, byId, html, searchField } from "./dom.js";
import { ratioInterval } from "./intervals.js";
import { amountNode, breakable, clipped, countText, fineText, lengthText, matcher, matchFunctions, percentText } from "./text.js";

const FIRST_ROWS = 10;
const MORE_ROWS = 100;
const LONGEST_TITLE = 400;
export const PUT_BACK = "An inferred frame was not on the sampled stack, as after a tail call. The program's code shows that it belongs there.";

/**
 * What the table and a function's details show.
 * @typedef {object} Report
 * @property {Figures[]} figures
 * @property {Doubts} doubts
 * @property {number} whole The weight of the selection.
 * @property {{doubts: Doubts, self: Map<number, number>}[]} events For each event, with the self weights by function.
 * @property {boolean} hasTotals
 * @property {boolean} hasArcs
 * @property {string} mark What stands before a total: "~" if it is an estimate.
 */

/**
 * @typedef {object} TableColumn
 * @property {string} title
 * @property {string} [style] Its classes; "minor" and "least" give way in a narrow window.
 * @property {(row: Figures) => number | string} [key] What a click on the title sorts by.
 * @property {(row: Figures) => Child} cell
 */

/**
 * A function's name, which opens its details. Only own code has those of a function that is otherwise folded.
 * @param {PageData} data
 * @param {Chooser} chooser
 * @param {number} func
 */
export function functionLink({ functions }, chooser, func) {
	const { name, whole, isWait, isFolded } = functions[func];
	const choice = isFolded ? { function: name, code: "own" } : { function: name };
	return isWait
		? html("code", {}, name)
		: button(breakable(name), () => chooser.choose(choice), { class: "link name", title: whole && clipped(whole, LONGEST_TITLE) });
}

/**
 * A bar of the self share that ends in its waiting part, with whiskers over its interval.
 * @param {PageData} data
 * @param {Figures} row
 * @param {Doubts} doubts
 * @param {number} most The share that fills it.
 */
function plot(data, { func, self, selfWaiting, low, high }, { whole, samples }, most) {
	/** @type {(style: string, from: number, to: number) => Child} */
	const piece = (style, from, to) => (to > from
		? html("span", { class: style, style: `left:${(100 * from) / most}%;width:${(100 * (to - from)) / most}%` })
		: "");
	return html("div", { class: "plot" },
		piece(data.functions[func].kind, 0, self / whole),
		piece("waits", (self - selfWaiting) / whole, self / whole),
		samples && self && high > low ? piece("whisker", low, high) : "");
}

/**
 * @param {Figures} row
 * @param {number} places
 */
function intervalText({ low, high }, places) {
	return `${(100 * low).toFixed(places)}–${(100 * high).toFixed(places)}`;
}

/**
 * Such as "1.250 (1.210–1.290)".
 * @param {Amount[]} amounts
 */
function ratioText(amounts) {
	const interval = ratioInterval(amounts);
	return [
		fineText(amounts[0].weight / amounts[1].weight),
		html("small", {}, interval ? ` (${fineText(interval.low)}–${fineText(interval.high).replace(/^-$/, "∞")})` : ""),
	];
}

/**
 * The self share in each further event, and the ratio.
 * @param {PageData} data
 * @param {Report} report
 * @returns {TableColumn[]}
 */
function eventColumns({ events, ratio }, report) {
	/** @type {(event: number, row: Figures) => Amount} */
	const amountOf = (event, { func }) => report.events[event].doubts.self(func, report.events[event].self.get(func) ?? 0);
	/** @type {(row: Figures) => Amount[]} */
	const pair = (row) => (ratio ? [amountOf(ratio.over, row), amountOf(ratio.under, row)] : []);
	return !ratio ? [] : [
		...events.map(({ name }, event) => ({
			title: name, style: "minor",
			/** @param {Figures} row */
			key: (row) => amountOf(event, row).weight,
			/** @param {Figures} row */
			cell: (row) => percentText(amountOf(event, row).weight, report.events[event].doubts.whole),
		})).slice(1),
		{
			title: "Ratio", style: "bounded",
			key: (row) => (pair(row)[1].weight ? pair(row)[0].weight / pair(row)[1].weight : -1),
			cell: (row) => html("span", {}, ...ratioText(pair(row))),
		},
	];
}

/**
 * Those that the profile can fill.
 * @param {PageData} data
 * @param {Chooser} chooser
 * @param {Report} report
 * @returns {TableColumn[]}
 */
function columnsOf(data, chooser, report) {
	const { figures, whole, hasTotals, mark, doubts } = report;
	const { functions, scale, events: [{ hasSamples }] } = data;
	const most = figures.reduce((m, row) => Math.max(m, doubts.samples ? row.high : row.self / whole), 1e-9);
	// A column of times has one unit, and shows a thousandth of the total.
	const places = Math.min(6, Math.max(2, 3 - Math.floor(Math.log10(whole / 1e9))));
	/** @param {number} weight */
	const time = (weight) => amountNode(scale, weight, (ns) => `${(ns / 1e9).toFixed(places)} s`);
	/** @param {Figures} row */
	const moduleOf = (row) => functions[row.func].module ?? "";
	/** @param {Figures} row */
	const nameCell = ({ func, cycle, putBack, total }) => html("span", {}, functionLink(data, chooser, func),
		putBack ? html("small", { title: PUT_BACK }, putBack < total ? " partly inferred" : " inferred") : "",
		functions[func].isInlined ? html("small", {}, " inlined") : "", cycle ? html("small", {}, ` cycle ${cycle}`) : "");
	/** @type {(TableColumn | false | undefined)[]} */
	const columns = [
		{ title: "Function", style: "function", key: (row) => functions[row.func].name, cell: nameCell },
		figures.some((row) => moduleOf(row) !== moduleOf(figures[0])) &&
			{ title: "Module", style: "module minor", key: moduleOf, cell: moduleOf },
		{
			title: "Self", key: (row) => row.self,
			cell: (row) => html("span", { "data-interval": doubts.samples > 0 && row.self > 0 && intervalText(row, 1) }, percentText(row.self, whole)),
		},
		{ title: "", style: "minor", cell: (row) => plot(data, row, doubts, most) },
		doubts.samples > 0 && { title: "95% interval", style: "interval least", cell: (row) => intervalText(row, 2) },
		hasSamples && { title: "Samples", style: "least", key: (row) => row.samples, cell: (row) => countText(row.samples) },
		scale.isClock && { title: "Self time", style: "least", key: (row) => row.self, cell: (row) => time(row.self) },
		...eventColumns(data, report),
		hasTotals && { title: "Total", key: (row) => row.total, cell: (row) => mark + percentText(row.total, whole) },
		hasTotals && scale.isClock &&
			{ title: "Total time", style: "minor", key: (row) => row.total, cell: (row) => html("span", {}, mark, time(row.total)) },
		figures.some((row) => row.waiting) && { title: "Waiting", key: (row) => row.waiting, cell: (row) => time(row.waiting) },
		figures.some((row) => row.calls) &&
			{ title: "Calls", key: (row) => row.calls, cell: (row) => (row.calls ? countText(row.calls) : "-") },
		figures.some((row) => row.lengths) &&
			{ title: "Median call", style: "minor", key: (row) => row.lengths?.median ?? 0, cell: (row) => lengthText(row.lengths?.median) },
		figures.some((row) => row.lengths) &&
			{ title: "Slowest call", key: (row) => row.lengths?.most ?? 0, cell: (row) => lengthText(row.lengths?.most) },
	];
	return columns.filter((column) => column !== false && column !== undefined);
}

/**
 * @param {PageData} data
 * @param {Report} report
 * @returns {Child[]}
 */
function tableLegend({ events, ratio }, report) {
	const { figures, hasTotals, hasArcs, mark } = report;
	const pair = ratio ? [ratio.over, ratio.under] : [];
	const wholes = pair.map((event) => report.events[event].doubts).map((of) => ({ weight: of.whole, sure: of.whole, possible: of.whole, of }));
	return [
		"Self is spent in the function itself. ",
		report.doubts.samples > 0 ? html("span", { class: "if-narrow" }, "Below it is its 95% interval. ") : "",
		hasTotals ? "Total adds what it calls. " : "",
		figures.some((row) => row.waiting) ? "Waiting is a part of the total. " : "",
		mark ? "A figure marked ~ is estimated, as if every call of a function cost the same. " : "",
		...(ratio
			? [`The ratio is ${ratio.words ?? pair.map((event) => events[event].name).join(" over ")}; for all functions it is `, ...ratioText(wholes), ". "]
			: []),
		`Click a name for its ${hasArcs ? "callers, callees and " : ""}source.`,
	];
}

export class FunctionTable {
	/**
	 * @param {PageData} data
	 * @param {Chooser} chooser
	 */
	constructor(data, chooser) {
		this.data = data;
		this.chooser = chooser;
		/** @type {Report | undefined} */
		this.report = undefined;
		this.limit = FIRST_ROWS;
		this.input = searchField("Filter the functions", "Filter by text or /pattern/", (filter) => chooser.choose({ filter }));
		this.more = button("Show more", () => this.extend(this.limit + MORE_ROWS));
		this.fewer = button("Show fewer", () => this.extend(FIRST_ROWS));
		this.status = html("span", { class: "hint", role: "status" });
		this.table = html("table", { class: "rows" });
		this.legend = html("p", { class: "hint" });
		byId("functions").append(
			html("div", { class: "tools" }, this.input, this.more, this.fewer, this.status),
			html("div", { class: "scroll" }, this.table), this.legend);
	}

	/** @param {number} limit */
	extend(limit) {
		this.limit = limit;
		if (this.report)
			this.show(this.report);
	}

	/**
	 * Numbers start from the greatest, and names from A. The choice is a title, after a minus if it is reversed.
	 * @param {TableColumn[]} columns
	 * @param {Figures[]} rows
	 */
	sort(columns, rows) {
		const { sort } = this.chooser.choice;
		const titled = (/** @type {string} */ wanted) => columns.find(({ title, key }) => key && title === wanted);
		const column = titled(sort.replace(/^-/, "")) ?? titled("Self");
		const key = column?.key ?? (() => 0);
		const ascends = (rows.length > 0 && typeof key(rows[0]) === "string") !== sort.startsWith("-");
		/** @type {(a: number | string, b: number | string) => number} */
		const order = (a, b) => (a > b ? 1 : a < b ? -1 : 0);
		// Most functions only call others. Of those, the reader's own come before the system's start-up code.
		const isOwn = (/** @type {Figures} */ { func }) => +(this.data.functions[func].kind === "own");
		rows.sort((a, b) => (ascends ? 1 : -1) * order(key(a), key(b)) || isOwn(b) - isOwn(a) || b.total - a.total || a.func - b.func);
		return columns.map((each) => {
			const isSorted = each === column;
			const next = isSorted && !sort.startsWith("-") ? `-${each.title}` : each.title;
			return html("th", { class: each.style, "aria-sort": isSorted && (ascends ? "ascending" : "descending") },
				each.key ? button(each.title, () => this.chooser.choose({ sort: next }), { class: "plain" }) : each.title);
		});
	}

	/** @param {Report} report */
	show(report) {
		const { data, chooser } = this;
		const { filter } = chooser.choice;
		const found = filter ? matchFunctions(data.functions, filter) : null;
		const rows = report.figures.filter(({ func }) => !found || found[func]);
		const columns = columnsOf(data, chooser, report);
		const headers = this.sort(columns, rows);
		const shown = rows.length < this.limit + FIRST_ROWS / 2 ? rows : rows.slice(0, this.limit);
		const sortHadFocus = this.table.tHead?.contains(document.activeElement);
		this.report = report;
		this.table.replaceChildren(html("thead", {}, html("tr", {}, ...headers)),
			html("tbody", {}, ...shown.map((row) =>
				html("tr", {}, ...columns.map(({ style, cell }) => html("td", { class: style }, cell(row)))))));
		if (sortHadFocus)
			/** @type {HTMLElement} */ (this.table.querySelector("[aria-sort] button")).focus();
		this.input.value = filter;
		this.more.hidden = shown.length === rows.length;
		this.fewer.hidden = this.limit === FIRST_ROWS;
		this.status.textContent = (!rows.length && matcher(filter).problem) || `${countText(shown.length)} of ${countText(report.figures.length)} shown`;
		this.legend.replaceChildren(...tableLegend(data, report));
	}
}
