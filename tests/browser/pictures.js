// node pictures.js CHECK FILE...: what tests/cli/test_pictures.sh asks of the
// pictures that it makes.
"use strict";
const { deepEqual, equal, match, ok } = require("assert/strict");
const { withBrowser } = require("./driver.js");

const FLAME_SEARCH = '[aria-label="Search the flame graph"]';
const NAMES = "#functions td.function";

// The widths of the boxes with that name, in whole percent of the graph's.
function widths(browser, name) {
	return browser.run((wanted) => {
		const width = (box) => box.querySelector("rect").getBoundingClientRect().width;
		const whole = document.getElementById("flame").width.baseVal.value;
		return [...document.querySelectorAll(".box")]
			.filter((box) => box.querySelector("text")?.textContent === wanted)
			.map((box) => Math.round((100 * width(box)) / whole))
			.sort((a, b) => a - b);
	}, name);
}

function flameStatus(browser) {
	return browser.run((s) => document.querySelector(s).parentNode.lastChild.textContent, FLAME_SEARCH);
}

const checks = {
	async zoom_and_search(browser) {
		deepEqual(await widths(browser, "parse"), [20, 60]);
		await browser.click(".box", "draw");
		deepEqual(await widths(browser, "draw"), [100]);
		deepEqual(await widths(browser, "parse"), [67]);
		deepEqual(await widths(browser, "load"), []);
		await browser.click("button", "Zoom out");
		deepEqual(await widths(browser, "load"), [70]);

		await browser.type(FLAME_SEARCH, "PARSE");
		deepEqual(await browser.texts(".match text"), ["parse", "parse"]);
		match(await flameStatus(browser), /80\.00%, 800 samples/);
		// A match below another is counted once.
		await browser.type(FLAME_SEARCH, "^(load|parse)$");
		match(await flameStatus(browser), /90\.00%/);
		await browser.type(FLAME_SEARCH, "operator[");
		equal(await flameStatus(browser), "No frame matches.");
	},

	async table(browser) {
		deepEqual(await browser.texts(NAMES), ["parse", "draw", "read", "main", "load"]);
		// Wilson's interval for 800 of 1,000, in words and as drawn.
		equal((await browser.texts("#functions td.interval"))[0], "77.41\u201382.36");
		const [low, high] = await browser.run(() => {
			const [share, whisker] = [...document.querySelector(".plot").children].map((e) => e.getBoundingClientRect());
			return [whisker.left, whisker.right].map((x) => Math.round((80 * (x - share.left)) / share.width));
		});
		deepEqual([low, high], [77, 82]);

		await browser.click("th button", "Total");
		deepEqual(await browser.texts(NAMES), ["main", "parse", "load", "draw", "read"]);
		await browser.click("th button", "Function");
		deepEqual(await browser.texts(NAMES), ["draw", "load", "main", "parse", "read"]);
		await browser.click("th button", "Function");
		equal((await browser.texts(NAMES))[0], "read");
		await browser.type("#functions input", "ad");
		deepEqual(await browser.texts(NAMES), ["read", "load"]);
		await browser.click(`${NAMES} button`, "load");
		deepEqual(await browser.texts(".match text"), ["load"]);
	},

	async hostile_names(browser, file) {
		const names = require("fs").readFileSync("names", "utf8").split("\n").filter(Boolean).sort();
		const without = (texts) => texts.filter((name) => !["all", "main"].includes(name)).sort();
		deepEqual(without(await browser.texts(".box text")), names);
		if (file.endsWith(".html"))
			deepEqual(without(await browser.texts(NAMES)), names);
		for (const name of names) {
			await browser.click(".box", name);
			deepEqual(await widths(browser, name), [100]);
			await browser.click("button", "Zoom out");
		}
		deepEqual(await browser.texts("img, iframe"), []);
		equal((await browser.texts("script")).length, 1);
	},

	async kinds_of_time(browser) {
		const colours = await browser.run(() => Object.fromEntries([...document.querySelectorAll(".box")].map(
			(box) => [box.querySelector("text").textContent, getComputedStyle(box.querySelector("rect")).fill])));
		const kinds = ["grind", "copy_page", "[unknown] (libmill.so)", "[blocked in recvfrom]", "[runnable]"];
		equal(new Set(kinds.map((name) => colours[name]).filter(Boolean)).size, kinds.length);
		const titles = await browser.texts(".box title");
		ok(titles.includes("main\n100.00%, 10.00 s, of which 6.00 s waiting"), titles.join());
	},

	async waiting_in_the_table(browser) {
		const rows = await browser.run(() => [...document.querySelectorAll("#functions tbody tr")].map((row) => {
			const [bar, waits] = [".share", ".waits"].map((s) => row.querySelector(s)?.getBoundingClientRect().width ?? 0);
			return `${row.cells[0].textContent} ${row.lastChild.textContent} ${Math.round((100 * waits) / (bar || 1))}%`;
		}));
		for (const row of ["recv 5.00 s 100%", "grind 1.00 s 25%", "main 6.00 s 0%"])
			ok(rows.includes(row), rows.join());
	},

	async callers_and_callees(browser) {
		const rows = () => browser.run(() => [...document.querySelectorAll("#calls tbody tr")].map(
			(row) => [...row.cells].slice(0, 4).map((cell) => cell.textContent).join("|")));
		deepEqual(await browser.texts("#flame"), []);
		await browser.click(`${NAMES} button`, "main");
		deepEqual(await rows(), ["|main|-|~100.00%", "calls|ask_left cycle 1|3|~92.88%", "calls|descend|8|~7.12%"]);
		await browser.click("#calls button", "descend");
		deepEqual((await rows()).slice(0, 2), ["called by|descend|1,354,001|-", "called by|main|8|~7.12%"]);
	},

	async many_stacks(browser) {
		const count = () => browser.run(() => document.querySelectorAll("*").length);
		ok(await count() < 10000, `${await count()} elements`);
		// One stack in 100,000 is found, and can be reached.
		await browser.type(FLAME_SEARCH, "needle");
		match(await flameStatus(browser), /<0\.01%, 1 sample$/);
		for (let clicks = 0; !(await browser.texts(".box text")).includes("needle"); clicks++) {
			ok(clicks < 6, "zooming in does not reach it");
			await browser.click(".box.match");
		}
	},

	async deep_stack(browser) {
		ok((await browser.texts(".box")).length < 500);
		await browser.run(() => {
			const frame = document.querySelector("#stacks .scroll");
			frame?.scrollIntoView();
			(frame ?? window).scrollTo(0, 1e6);
		});
		await browser.settle();
		deepEqual(await widths(browser, "level10000"), [100]);
	},

	async narrow_window(browser, file) {
		await browser.open(file, 380, 700);
		ok(await browser.run(() => document.documentElement.scrollWidth <= innerWidth), "the page is too wide");
	},

	async without_scripts(browser, file) {
		await browser.send("Emulation.setScriptExecutionDisabled", { value: true });
		await browser.open(file);
		deepEqual(await browser.texts(".tools"), []);
		deepEqual(await widths(browser, "parse"), [20, 60]);
		await browser.send("Emulation.setScriptExecutionDisabled", { value: false });
	},

	async loads(browser) {
		deepEqual(await browser.texts("parsererror"), []);
		ok((await browser.texts("h1, .title")).length === 1);
	},
};

const [check, ...files] = process.argv.slice(2);
withBrowser(async (browser) => {
	for (const file of files) {
		console.log(file);
		await browser.open(file);
		await checks[check](browser, file);
	}
}).catch((error) => {
	console.error(error);
	process.exitCode = 1;
});
