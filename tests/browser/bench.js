// node bench.js FILE: how long the page takes to open, and to answer each kind of click, until it is drawn.
import { Chromium } from "./chromium.js";

const ROUNDS = 5;
/** Each comes on top of those before. One that the page does not offer is left out. */
const CLICKS = [
	["sort", "th button", "Total"],
	["function", "#functions .name", ""],
	["own code", "#controls button", "Own code"],
	["running", "#controls button", "Running"],
	["close", "#details button", "Close"],
	["zoom", ".box:nth-child(8)", ""],
	["invert", ".flame-bar button", "Inverted"],
	["thread", ".lane-name button", ""],
];

const browser = new Chromium();
const least = new Map();

function note(name, ms) {
	least.set(name, Math.min(least.get(name) ?? Infinity, ms / 1000));
}

/** From the release of the mouse to the end of the next frame. */
async function timePointer(name, places) {
	await browser.run(() => {
		window.answered = new Promise((done) => addEventListener("pointerup", ({ timeStamp }) =>
			requestAnimationFrame(() => setTimeout(() => done(performance.now() - timeStamp))), { once: true }));
	});
	await browser.point("mouse", places);
	note(name, await browser.run(() => window.answered));
}

async function round(file) {
	await browser.open(file);
	await browser.settle();
	note("open", await browser.run(() => performance.now()));
	const track = await browser.find(".track");
	await timePointer("span", [0.02, 0.98].map((share) => ({ x: track.x + share * track.width, y: track.y + 10 })));
	for (const [name, selector, text] of CLICKS)
		if ((await browser.texts(selector)).some((each) => each.startsWith(text))) {
			const { x, y, width, height } = await browser.find(selector, text);
			await timePointer(name, [{ x: x + width / 2, y: y + height / 2 }]);
		}
}

try {
	await browser.start();
	for (let i = 0; i < ROUNDS; i++)
		await round(process.argv[2]);
	console.log([...least].map(([name, seconds]) => `${name} ${seconds.toFixed(2)} s`).join(", "));
} finally {
	await browser.close();
}
