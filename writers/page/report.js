// The page's table of functions, and its callers and callees.

const FUNCTION_FIELDS = ["name", "module", "kind", "samples", "self", "total",
	"selfWaiting", "waiting", "calls", "cycle", "low", "high"];
const FIRST_ROWS = 10;
const MORE_ROWS = 200;

function readData(element) {
	const data = JSON.parse(element.textContent);
	data.functions = data.functions.map((values) => {
		const entry = { callers: [], callees: [] };
		FUNCTION_FIELDS.forEach((field, i) => (entry[field] = values[i]));
		return entry;
	});
	for (const [from, to, calls, weight] of data.arcs) {
		const caller = data.functions[from], callee = data.functions[to];
		callee.callers.push({ other: caller, calls, weight });
		caller?.callees.push({ other: callee, calls, weight });
	}
	data.shareOf = (weight) => (data.weight ? weight / data.weight : 0);
	// A column of times has one unit, and shows a thousandth of the total.
	const places = Math.min(6, Math.max(2, 3 - Math.floor(Math.log10(data.weight / 1e9))));
	data.timeOf = (weight) => (data.scale.isClock ? `${(weight / 1e9).toFixed(places)} s` : countText(weight));
	data.mark = data.isEstimated ? "~" : "";
	return data;
}

function button(text, action) {
	const element = html("button", {}, text);
	element.onclick = action;
	return element;
}

// A bar of a share that ends in its `waiting` part, with whiskers from `low` to
// `high`. The width is `most`.
function plot(kind, most, share, waiting = 0, low = null, high = null) {
	const at = (value) => `${(100 * value) / most}%`;
	const element = html("div", { class: "plot" },
		html("span", { class: `share ${kind}`, style: `width:${at(share)}` }));
	if (waiting)
		element.append(html("span", { class: "share waits", style: `left:${at(share - waiting)};width:${at(waiting)}` }));
	if (low !== null)
		element.append(html("span", { class: "whisker", style: `left:${at(low)};width:${at(high - low)}` }));
	return element;
}

function nameOf(entry, choose) {
	const name = entry.name.slice(0, LONGEST_NAME);
	return html("span", { title: name },
		choose ? button(name, () => choose(entry)) : html("code", {}, name),
		entry.cycle && choose ? html("small", {}, ` cycle ${entry.cycle}`) : "");
}

// Those that this profile can fill. `by` is the field that a click sorts by.
function columnsOf(data, choose) {
	const { functions, mark, scale, shareOf, timeOf } = data;
	const any = (field) => functions.some((entry) => entry[field]);
	const most = functions.reduce((m, f) => Math.max(m, f.high ?? shareOf(f.self)), 1e-9);
	const bound = (share) => (100 * share).toFixed(2);
	return [
		{ title: "Function", by: "name", style: "function", cell: (f) => nameOf(f, choose) },
		functions.some((f) => f.module !== functions[0].module) &&
			{ title: "Module", by: "module", style: "module minor", cell: (f) => f.module },
		{ title: "Self", by: "self", cell: (f) => percentText(shareOf(f.self)) },
		{ title: "", cell: (f) => plot(f.kind, most, shareOf(f.self), shareOf(f.selfWaiting), f.low, f.high) },
		any("high") && {
			title: "95% interval", by: "low", style: "interval least",
			cell: (f) => `${bound(f.low)}\u2013${bound(f.high)}`,
		},
		data.hasSamples && { title: "Samples", by: "samples", style: "least", cell: (f) => countText(f.samples) },
		scale.isClock && { title: "Self time", by: "self", style: "least", cell: (f) => timeOf(f.self) },
		data.hasTotals && { title: "Total", by: "total", cell: (f) => mark + percentText(shareOf(f.total)) },
		data.hasTotals && scale.isClock &&
			{ title: "Total time", by: "total", style: "minor", cell: (f) => mark + timeOf(f.total) },
		any("waiting") && { title: "Waiting", by: "waiting", style: "minor", cell: (f) => timeOf(f.waiting) },
		any("calls") && {
			title: "Calls", by: "calls", style: "minor", cell: (f) => (f.calls ? countText(f.calls) : "-"),
		},
	].filter(Boolean);
}

class FunctionTable {
	constructor(section, data, choose) {
		this.functions = [...data.functions];
		this.columns = columnsOf(data, choose);
		this.limit = FIRST_ROWS;
		this.body = html("tbody", {});
		this.input = html("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the functions" });
		this.input.oninput = () => this.draw();
		this.more = button("Show more", () => {
			this.limit += MORE_ROWS;
			this.draw();
		});
		this.status = html("span", { class: "status" });
		for (const column of this.columns)
			column.header = html("th", { class: column.style ?? "" },
				column.by ? button(column.title, () => this.sortBy(column)) : "");
		const head = html("thead", {}, html("tr", {}, ...this.columns.map((column) => column.header)));
		section.append(
			html("div", { class: "tools" }, this.input, this.more, this.status),
			html("div", { class: "scroll" }, html("table", { class: "rows" }, head, this.body)),
			html("p", { class: "hint" }, this.legend(data)));
		this.sortBy(this.columns.find((column) => column.by === "self"));
	}

	legend(data) {
		return `Shares are of the ${amountText(data.scale, data.weight)} in the profile. ` +
			"Self is spent in the function itself" +
			(data.hasTotals ? "; total adds what it calls. " : ". ") +
			(data.functions.some((f) => f.waiting) ? "Waiting is a part of the total; in a bar it is pale blue. " : "") +
			(data.hasSamples ? "Whiskers span the 95% interval of the self share. " : "") +
			(data.isEstimated ? "A figure marked ~ is estimated, as if every call of a function cost the same." : "");
	}

	// Numbers start from the greatest, and names from A.
	sortBy(column) {
		const { by, header } = column;
		const was = header.getAttribute("aria-sort");
		const ascends = was ? was === "descending" : by === "name" || by === "module";
		const order = (a, b) => (a > b) - (a < b);
		for (const other of this.columns)
			other.header.removeAttribute("aria-sort");
		header.setAttribute("aria-sort", ascends ? "ascending" : "descending");
		this.functions.sort((a, b) =>
			(ascends ? 1 : -1) * order(a[by], b[by]) || b.total - a.total || order(a.name, b.name));
		this.draw();
	}

	draw() {
		const test = matcher(this.input.value);
		const kept = this.input.value ? this.functions.filter((f) => test(f.name)) : this.functions;
		const shown = kept.length < this.limit + FIRST_ROWS / 2 ? kept : kept.slice(0, this.limit);
		this.body.replaceChildren(...shown.map((entry) => html("tr", {},
			...this.columns.map((column) => html("td", { class: column.style ?? "" }, column.cell(entry))))));
		this.more.hidden = shown.length === kept.length;
		this.status.textContent = `${countText(shown.length)} of ${countText(this.functions.length)} shown`;
	}
}

// One function between its callers and its callees, each a step to take.
class CallView {
	constructor(section, data) {
		this.data = data;
		this.body = html("tbody", {});
		const titles = [["", "role"], ["Function", "function"], ["Calls", ""], ["Share", ""], ["", "minor"],
			[data.scale.isClock ? "Time" : "Weight", "minor"]];
		const head = html("thead", {},
			html("tr", {}, ...titles.map(([title, style]) => html("th", { class: style }, title))));
		section.append(
			html("div", { class: "scroll" }, html("table", { class: "rows" }, head, this.body)),
			html("p", { class: "hint" },
				"Click a name, here or in the table above, to see its callers and callees. Calls were " +
				"counted; times include callees, and are estimated from the counts. A call inside a cycle has no time."));
		section.hidden = false;
		const heat = (f) => (f.callers.length || f.callees.length ? f.self : -1);
		this.show(data.functions.reduce((a, b) => (heat(b) > heat(a) ? b : a)));
	}

	rowOf(role, { other, calls, weight }, most) {
		const { mark, shareOf, timeOf } = this.data;
		const known = weight !== null;
		return html("tr", { class: role ? "" : "chosen" },
			html("td", { class: "role" }, role),
			html("td", { class: "function" }, other ? nameOf(other, (entry) => this.show(entry)) : "an unknown caller"),
			html("td", {}, calls ? countText(calls) : "-"),
			html("td", {}, known ? mark + percentText(shareOf(weight)) : "-"),
			html("td", { class: "minor" }, known ? plot(other?.kind ?? "unnamed", most, weight) : ""),
			html("td", { class: "minor" }, known ? mark + timeOf(weight) : "-"));
	}

	show(entry, limit = FIRST_ROWS) {
		const most = [...entry.callers, ...entry.callees].reduce((m, arc) => Math.max(m, arc.weight), entry.total || 1);
		const rows = (role, arcs) => {
			arcs.sort((a, b) => b.weight - a.weight || b.calls - a.calls);
			const listed = arcs.slice(0, limit).map((arc) => this.rowOf(role, arc, most));
			if (arcs.length > limit)
				listed.push(html("tr", {}, html("td", {}), html("td", { class: "role", colspan: 5 },
					button(`and ${countText(arcs.length - limit)} more`, () => this.show(entry, limit + MORE_ROWS)))));
			return listed;
		};
		this.body.replaceChildren(
			...rows("called by", entry.callers).reverse(),
			this.rowOf("", { other: entry, calls: entry.calls, weight: entry.total }, most),
			...rows("calls", entry.callees));
	}
}

// Starts the part that follows the table, and returns what a click on a
// function's name does there, or null.
function startDetail(data) {
	const stacks = document.getElementById("stacks");
	const calls = document.getElementById("calls");
	if (stacks) {
		const flame = new Flame(document.getElementById("flame"));
		stacks.querySelector("h2").after(flame.tools);
		return (entry) => {
			flame.zoomTo(0);
			flame.search(entry.name, (name) => name === entry.name);
			stacks.scrollIntoView({ block: "nearest" });
		};
	}
	if (!calls)
		return null;
	const view = new CallView(calls, data);
	return (entry) => {
		view.show(entry);
		calls.scrollIntoView({ block: "nearest" });
	};
}

function startReport(section) {
	const data = readData(document.getElementById("data"));
	new FunctionTable(section, data, startDetail(data));
}

document.querySelectorAll("#functions").forEach(startReport);
