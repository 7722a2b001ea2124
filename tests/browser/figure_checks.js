// Holds the page's figures to those of the command line. The file `inputs` has profkit's arguments,
// and each line of `choices` an address and the options that mean the same.
import { deepEqual, equal, ok } from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

const COLUMNS = "name,samples,seconds,percent,low,high,total_percent,total_low,total_high";
const DETAILED_FUNCTIONS = 4;

const lines = (file) => readFileSync(file, "utf8").trim().split("\n").map((line) => line.split(" "));
const numbers = (text) => text.replaceAll(",", "").match(/[\d.]+/g).map(Number);

function ask(command, options) {
	return JSON.parse(execFileSync("profkit", [command, "-q", "--format", "json", ...options, ...lines("inputs")[0]],
		{ maxBuffer: Infinity }));
}

/** The two may round a half differently. */
function near(shown, wanted, what) {
	ok(shown.length === wanted.length && shown.every((value, i) => Math.abs(value - wanted[i]) < 0.0101),
		`${what}: the page has ${shown}, the command line ${wanted}`);
}

async function allRows(browser) {
	while ((await browser.texts("#functions .tools button")).includes("Show more"))
		await browser.click("#functions button", "Show more");
	return browser.rows("#functions table");
}

/** The page adds to a name what tells it from others. */
const plain = (name) => name.replace(/ ?[(<].*| inlined$| cycle \d+$/, "");

async function compareTable(browser, wanted, what) {
	const order = (a, b) => a[0].localeCompare(b[0]) || a[1] - b[1] || a[6] - b[6];
	const shown = (await allRows(browser)).map((row) => [plain(row.Function),
		...["Samples", "Self time", "Self", "95% interval", "Total"].flatMap((title) => numbers(row[title]))]).sort(order);
	const printed = wanted.map((row) => [plain(row.name), ...Object.values(row).slice(1, 7)]).sort(order);
	ok(shown.length > 0, what);
	deepEqual(shown.map(([name]) => name), printed.map(([name]) => name), what);
	shown.forEach(([name, ...values], i) => near(values, printed[i].slice(1), `${what} ${name}`));
}

async function compareDetails(browser, wanted, options, what) {
	const arcs = ask("graph", [...options, "--columns", "caller,callee,total_percent"]);
	const names = await browser.texts("#functions .name");
	const single = wanted.filter(({ name }) => /^\w+$/.test(name) && names.includes(name));
	for (const { name, total_low, total_high } of single.slice(0, DETAILED_FUNCTIONS)) {
		await browser.run((s) => [...document.querySelectorAll("#functions .name")].find((each) => each.textContent === s).click(), name);
		const costs = await browser.text(".costs");
		if (!costs.includes("~"))
			near(numbers(/total.*interval ([^)]*)/.exec(costs)[1]), [total_low, total_high], `${what} total of ${name}`);
		const callers = await browser.run(() => [...document.querySelectorAll(".callers tr:has(.name)")].map((row) => row.innerText));
		for (const [caller, share] of callers.map((text) => /^(\w+)[\t\n].*?([\d.]+)%/s.exec(text)?.slice(1)).filter(Boolean))
			near([+share], arcs.filter((arc) => plain(arc.caller ?? "") === caller && plain(arc.callee) === name).map((arc) => arc.total_percent), `${what} ${caller} to ${name}`);
	}
}

export async function figures(browser, file) {
	for (const [address, ...options] of lines("choices")) {
		const wanted = ask("flat", [...options, "--total", "--by", "function,module,name", "--columns", COLUMNS]);
		await browser.open(file, { address });
		equal(await browser.text("#chosen") === "", options.length === 0, address);
		await compareTable(browser, wanted, address);
		await compareDetails(browser, wanted, options, address);
	}
}
