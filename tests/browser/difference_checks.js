// Checks of a comparison's page. In doubled.html, `index` does twice the work, which it leaves to
// libraries, and only when `rebuild` calls it.
import { deepEqual, equal, match, ok } from "node:assert/strict";

const NAMES = ".view button.name";

export async function own_code_first(browser) {
	equal((await browser.texts(NAMES))[0], "index");
	match(await browser.text(".verdict"), /^index grew by more than noise\./);
	await browser.click("#controls button", "All code");
	equal((await browser.texts(NAMES))[0], "memcmp");
	ok((await browser.texts(".box text")).includes("memcmp"));
	await browser.click("#controls button", "With callees");
	ok((await browser.texts(NAMES)).slice(0, 3).includes("rebuild"));
	await browser.click("#controls button", "Own code");
	ok(!(await browser.texts(".box text, button.name")).includes("memcmp"));
}

export async function callers_that_grew(browser) {
	const red = await browser.texts(".box.up text");
	ok(red.includes("rebuild"));
	await browser.click(".view:not([hidden]) button.name", "index");
	deepEqual(await browser.texts(".caller .function, .caller .words"), ["from rebuild", "up\n", "from lookup", "within noise\n"]);
	deepEqual(await browser.texts(".box.chosen text"), ["index", "index"]);
	deepEqual(await browser.texts(".box.up text"), red);
	await browser.type('[aria-label="Search the flame graph"]', "lookup");
	deepEqual(await browser.texts(".box.up text"), red);
}

export async function one_figure_with_its_interval(browser, file) {
	for (const width of [1280, 390]) {
		await browser.open(file, { width });
		const [change, low, high] = /^(\+[\d.]+)% \((\+[\d.]+) to (\+[\d.]+)\)$/.exec((await browser.texts(".bounded"))[0]).slice(1).map(Number);
		ok(low < change && change < high);
		equal((await browser.texts(".bounded small"))[0], ` (+${low.toFixed(2)} to +${high.toFixed(2)})`);
		ok(await browser.run(() => [document.documentElement, ...document.querySelectorAll(".scroll")]
			.every((each) => each.scrollWidth <= each.clientWidth)), "the page is too wide");
		match((await browser.tooltips()).find((text) => text.startsWith("rebuild")), /: up, \+[\d.]+% of the old total \(\+[\d.]+ to \+[\d.]+\)$/);
	}
}

export async function what_was_missed(browser) {
	match(await browser.text(".verdict"), /^No change was found\. A rise of up to [\d.]+% in the total could have been missed/);
	for (const [, runs] of (await browser.text(".view")).matchAll(/(\d+) runs of each would/g))
		ok(+runs > 8, `it advises ${runs} runs`);
}

export async function only_paths_changed(browser) {
	match(await browser.text(".verdict"), /^No change was found\..* The flame graph, which tests each call path, does mark a change\.$/);
	deepEqual(await browser.texts(".box.up text"), ["lookup", "index"]);
}
