// node check.js BROWSER CHECK[,CHECK...] FILE...: what tests/cli/test_pictures.sh and test_page.sh
// ask of the files that they make. Each check starts on a freshly opened file.
// CHECK=FILE is for that file alone, so that checks of several files can share a browser.
import { deepEqual } from "node:assert/strict";
import { Chromium } from "./chromium.js";
import * as differenceChecks from "./difference_checks.js";
import * as figureChecks from "./figure_checks.js";
import { Firefox } from "./firefox.js";
import * as flameChecks from "./flame_checks.js";
import * as pageChecks from "./page_checks.js";

const checks = { ...flameChecks, ...pageChecks, ...figureChecks, ...differenceChecks };
const [program, names, ...files] = process.argv.slice(2);
const browser = new { "chromium": Chromium, "firefox-esr": Firefox }[program]();

try {
	await browser.start();
	for (const [name, own] of names.split(",").map((each) => each.split("=")))
		for (const file of own ? [own] : files) {
			console.log(`${name} of ${file}`);
			await browser.open(file);
			await browser.settle();
			await checks[name](browser, file);
			deepEqual(browser.problems, []);
		}
} finally {
	await browser.close();
}
