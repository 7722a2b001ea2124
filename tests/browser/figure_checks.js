// Holds the page's figures and sentences to those of the command line, over seeded random choices.
// Beside NAME.html, the file NAME.inputs has profkit's arguments, one on each line.
import { deepEqual, equal, ok } from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

const RANDOM_CHOICES = +(process.env.PAGE_CHOICES ?? 5);
const DETAILED_FUNCTIONS = 4;
/** By the title of each of the page's columns, the command line's. */
const COLUMNS = {
	"Samples": "samples", "Self time": "seconds", "Self": "percent", "95% interval": "low,high", "Total": "total_percent",
	"Calls": "calls", "Ratio": "ratio,ratio_low,ratio_high",
};

/** The page must have these if the command line can fill them. */
const NEEDED = ["Samples", "Total", "Calls"];

/** As a function's details have them. */
const SINGLES = ["longest_wait", "call_min", "call_median", "call_p99", "call_max"];
const UNITS = { "s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9 };

/** What is missing or infinite is left out, and wrong seconds have the right ones after them. */
const numbers = (text) => (text.replace(/≈.*/, "").replaceAll(",", "").match(/[\d.]+/g) ?? []).map(Number);
/** The page adds to a name what tells it from others. */
const plain = (name) => name.replace(/ ?[(<].*|( partly)? inferred.*| inlined.*| cycle \d+$/, "");
const literal = (text) => text.replace(/\W/g, "\\$&");

/** The two may round a half differently. */
const areNear = (shown, wanted) => shown.length === wanted.length && shown.every((value, i) => Math.abs(value - wanted[i]) < 0.0101);

function near(shown, wanted, what) {
	ok(areNear(shown, wanted), `${what}: the page has ${shown}, the command line ${wanted}`);
}

/** Park and Miller's generator. Each call gives a whole number below its bound. */
function randomFrom(seed) {
	return (bound) => (seed = (seed * 48271) % 2147483647) % bound;
}

/** Parts of an address, each with the options that mean the same. */
function randomChoice({ threads, contexts, steps, stepNs, firstStep }, random) {
	const parts = [];
	const chosen = [...threads.keys()].filter(() => random(2));
	if (threads.length > 1 && chosen.length && random(2))
		parts.push([`threads=${chosen.join(".")}`, "--thread", `^(${chosen.map((i) => literal(threads[i].name)).join("|")})$`]);
	if (contexts.some(({ wait }) => wait) && !random(3))
		parts.push(random(2) ? ["state=running", "--state", "running"] : ["state=waiting", "--state", "runnable,blocked"]);
	if (steps > 1 && random(3)) {
		const first = random(steps - 1);
		const [from, until] = [first, first + 1 + random(steps - first - 1)].map((step) => `${((firstStep + step) * stepNs) / 1e9}`);
		parts.push([`from=${from}&until=${until}`, "--from", from, "--until", until]);
	}
	return random(2) ? [...parts, ["code=own", "--mine"]] : parts;
}

/** Shows every row of a section's table. */
async function allRows(browser, section) {
	await browser.run((s) => {
		const more = [...document.querySelectorAll(`${s} .tools button`)].find((each) => each.textContent.startsWith("Show more"));
		while (more && !more.hidden && more.textContent.startsWith("Show more"))
			more.click();
	}, section);
	return browser.rows(`${section} table`);
}

async function compareTable(browser, { ask, data, what }) {
	const rows = await allRows(browser, "#functions");
	const known = { ...COLUMNS, ...Object.fromEntries(data.events.slice(1).map(({ name }) => [name, `percent:${name}`])) };
	const titles = Object.keys(rows[0] ?? { Self: "" }).filter((title) => title in known);
	const columns = titles.flatMap((title) => known[title].split(","));
	const hasTotals = data.hasStacks || data.counted !== undefined;
	const wanted = ask("flat", ...(hasTotals ? ["--total"] : []), "--by", "function,module,name",
		"--columns", `name,${[...new Set([...columns, ...NEEDED.map((title) => COLUMNS[title])])]},total_low,total_high,${SINGLES}`)
		// In a part that has only samples without stacks, the command line gives each counted caller a row, even an empty one.
		.filter((each) => rows.some((row) => plain(row.Function) === plain(each.name)) || each.percent || NEEDED.some((title) => each[COLUMNS[title]]));
	for (const title of NEEDED)
		ok(titles.includes(title) || !wanted.some((each) => each[COLUMNS[title]]), `${what}: the page lacks the column ${title}`);
	deepEqual(rows.map((row) => plain(row.Function)).sort(), wanted.map(({ name }) => plain(name)).sort(), what);
	for (const row of rows) {
		const shown = titles.flatMap((title) => numbers(row[title]));
		const printed = wanted.filter(({ name }) => plain(name) === plain(row.Function))
			// A part that has only samples without stacks has no totals on the command line.
			.map((each) => columns.map((column) => each[column] ?? (column === "total_percent" ? each.percent : null)).filter((value) => value !== null));
		near(shown, printed.find((values) => areNear(shown, values)) ?? printed[0], `${what}: ${columns} of ${row.Function}`);
	}
	return wanted;
}

async function compareDetails(browser, { ask, data, what, random }, wanted) {
	const arcs = ask("graph", "--columns", "caller,callee,total_percent");
	const names = await browser.texts("#functions .name");
	const single = wanted.filter(({ name }) => /^\w+$/.test(name) && names.includes(name));
	for (let count = 0; count < DETAILED_FUNCTIONS && single.length; count++) {
		const [{ name, total_low, total_high, ...row }] = single.splice(random(single.length), 1);
		const [costs, ...callers] = await browser.run((s) => {
			[...document.querySelectorAll("#functions .name")].find((each) => each.textContent === s).click();
			return [...document.querySelectorAll(".costs, .callers tr:has(.name)")].map((each) => each.innerText.replaceAll("\n", "\t"));
		}, name);
		ok(callers.length || !arcs.some((arc) => arc.caller && plain(arc.callee) === name), `${what}: the page has no caller of ${name}`);
		if (data.hasStacks && total_low !== null)
			near(numbers(/Total.*interval ([^)]*)/.exec(costs)?.[1] ?? ""), [total_low, total_high], `${what}: total of ${name}`);
		const singles = [...costs.matchAll(/(?:Longest wait|Fastest call|Median|percentile|Slowest) ([\d.]+) (\S?s)/g)].map(([, n, unit]) => n * UNITS[unit]);
		const printed = SINGLES.map((column) => row[column]).filter((seconds) => seconds !== null);
		ok(singles.length === printed.length && singles.every((seconds, i) => Math.abs(seconds / printed[i] - 1) < 0.06),
			`${what}: single waits and calls of ${name}: the page has ${singles}, the command line ${printed}`);
		// With --mine or --inline, graph has only the functions that code was inlined into.
		for (const [caller, share] of callers.map((text) => /^(\w+)\t.*?([\d.]+)%/.exec(text)?.slice(1)).filter(Boolean))
			if (!data.functions.some(({ isInlined }) => isInlined) || !/--mine|--inline/.test(what))
				near([+share], arcs.filter((arc) => plain(arc.caller ?? "") === caller && plain(arc.callee) === name).map((arc) => arc.total_percent),
					`${what}: ${caller} to ${name}`);
	}
}

/** Those of a page that is exported with the same options are profkit's own. */
async function compareSentences(browser, { run, what }) {
	const wanted = [...run("export", "--to", "html").matchAll(/^<li><b>(.*)<\/b>(.*)<\/li>$/gm)].map(([, time, words]) => time + words);
	const shown = (await browser.texts("#summary li")).filter((text) => /^[\d.]+ m?s \w+ waiting/.test(text));
	// On the page, the whole run decides which threads are idle, so their time may be in another sentence.
	const hasIdle = [...wanted, ...shown].some((text) => text.endsWith("(idle)"));
	const tidy = (text) => (hasIdle ? text.replace(/^\S+ \S+| \(idle\)$/g, "") : text);
	for (const sentence of shown)
		ok(wanted.map(tidy).includes(tidy(sentence)), `${what}: the page says "${sentence}", and profkit:\n${wanted.join("\n")}`);
}

async function compareProcesses(browser, { ask, what }) {
	const depths = () => [...document.querySelectorAll("#processes td.function")].map(({ style }) => +style.getPropertyValue("--depth"));
	const rows = await allRows(browser, "#processes");
	const order = (a, b) => a[0] - b[0] || a[1] - b[1];
	const shown = (await browser.run(depths)).map((depth, i) => [depth, ...numbers(rows[i].Share)]).sort(order);
	const wanted = ask("tree", "--by", "command", "--columns", "depth,total_percent").map(Object.values).sort(order);
	near(shown.flat(), wanted.flat(), `${what}: the processes' depths and shares`);
}

/**
 * Which threads are idle and which objects share a sentence is decided for the whole run. In a live
 * recording a part may by chance decide otherwise, so only the sentences of its whole are compared.
 */
export function live_figures(browser, file) {
	return figures(browser, file, true);
}

export async function figures(browser, file, isLive = false) {
	const inputs = readFileSync(file.replace(/html$/, "inputs"), "utf8").trim().split("\n");
	const data = await browser.run(() => JSON.parse(document.querySelector(".data").textContent));
	const random = randomFrom([...file].reduce((seed, letter) => seed + letter.charCodeAt(0), +(process.env.PAGE_SEED ?? 1)) * 7919);
	const choices = [[], [["code=own", "--mine"]], ...Array.from({ length: RANDOM_CHOICES }, () => randomChoice(data, random))];
	for (const [address, parts] of new Map(choices.map((each) => [`#${each.map(([part]) => part).join("&")}`, each]))) {
		// A part may have another usual event than the whole.
		const event = inputs.includes("--event") ? [] : ["--event", data.events[0].name];
		const options = [...event, ...parts.flatMap((part) => part.slice(1)), ...inputs];
		const run = (command, ...words) => execFileSync("profkit", [command, "-q", ...words, ...options], { encoding: "utf8", maxBuffer: Infinity });
		const ask = (command, ...words) => JSON.parse(run(command, "--format", "json", ...words));
		const question = { run, ask, data, random, what: options.join(" ") };
		await browser.go(address);
		equal(await browser.text("#chosen") === "", parts.length === 0, address);
		const wanted = await compareTable(browser, question);
		ok(wanted.length > 0 || parts.length > 0, "the table is empty");
		if (data.events.length === 1)
			await compareDetails(browser, question, wanted);
		if (data.contexts.some(({ wait }) => wait) && !options.includes("--mine") && !(isLive && parts.length))
			await compareSentences(browser, question);
		if (data.processes.length)
			await compareProcesses(browser, question);
	}
}

/** The same for each view of a comparison. */
export async function changes(browser, file) {
	const inputs = readFileSync(file.replace(/html$/, "inputs"), "utf8").trim().split("\n");
	for (const [code, ...mine] of [["all"], ["own", "--mine"]])
		for (const [costs, ...total] of [["self"], ["total", "--total"]]) {
			await browser.go(`#code=${code}&costs=${costs}`);
			const wanted = JSON.parse(execFileSync("profkit",
				["diff", "-q", "--format", "json", "--columns", "function,cost_points,cost_low,cost_high,cost_change", ...mine, ...total, ...inputs]));
			const shown = await browser.run(() => [...document.querySelectorAll(".view:not([hidden]) tbody > tr:first-child")]
				.map(({ cells }) => [cells[0].firstChild.textContent, cells[3].textContent, cells[4].textContent.trim()]));
			const words = { "within noise": "noise", "new": "up", "gone": "down" };
			deepEqual(shown.map(([name, change, verdict]) => [name, ...change.match(/[-+][\d.]+/g).map((each) => +each + 0), words[verdict] ?? verdict]),
				wanted.map((row) => Object.values(row).map((each) => (each === 0 ? 0 : each))), `${code} ${costs}`);
		}
}
