// What the reader has chosen. It lives in the address, so that Back and a shared link work.

const NO_CHOICE = {
	/** @type {number[]} Empty for all. */
	threads: [],
	/** "running", "waiting", or empty for both. */
	state: "",
	/** "own" or "all". Empty is all, but in a difference it is the way that the file was written. */
	code: "",
	/** In a difference: "self", "total", or empty likewise. */
	costs: "",
	/** In seconds from the start of the run. An end of zero is none. */
	from: 0,
	until: 0,
	/** The name of the function whose details are open. */
	function: "",
	filter: "",
	sort: "",
	/** "inverted", "top", or empty for the way that the file was written. */
	graph: "",
	/** @type {number[]} The functions from the root to the box that fills the flame graph. */
	zoom: [],
	/** @type {number[]} The range of its children that does so instead. */
	crowd: [],
	search: "",
};

/** @typedef {typeof NO_CHOICE} Choice */

/** Whatever an address holds that makes no sense is taken as not chosen. */
function readAddress() {
	const params = new URLSearchParams(location.hash.slice(1));
	const entries = Object.entries(NO_CHOICE).map(([name, usual]) => {
		const text = params.get(name) ?? "";
		if (Array.isArray(usual))
			return [name, /^\d+(\.\d+)*$/.test(text) ? text.split(".").map(Number) : []];
		return [name, typeof usual === "string" ? text : Number.isFinite(+text) ? Math.max(+text, 0) : 0];
	});
	return /** @type {Choice} */ (Object.fromEntries(entries));
}

/** @param {Choice} choice */
function addressOf(choice) {
	const texts = Object.entries(choice).map(([name, value]) => [name, Array.isArray(value) ? value.join(".") : `${value || ""}`]);
	return `#${new URLSearchParams(texts.filter(([, text]) => text))}`;
}

export class Chooser {
	constructor() {
		this.choice = readAddress();
		/** @type {{names: (keyof Choice)[], action: () => void, seen: string}[]} */
		this.watchers = [];
		/** @type {(change: () => void) => void} Makes a change that the reader asked for. */
		this.apply = (change) => change();
		addEventListener("popstate", () => this.take(readAddress()));
	}

	/**
	 * Runs the action now, and whenever one of those parts of the choice changes. Actions run in the order given.
	 * @param {(keyof Choice)[]} names
	 * @param {() => void} action
	 */
	watch(names, action) {
		this.watchers.push({ names, action, seen: "" });
		this.take(this.choice);
	}

	/** @param {Choice} choice */
	take(choice) {
		this.choice = choice;
		for (const watcher of this.watchers) {
			const now = JSON.stringify(watcher.names.map((name) => choice[name]));
			if (now !== watcher.seen) {
				watcher.seen = now;
				watcher.action();
			}
		}
	}

	/**
	 * Makes a step that Back undoes. Typing on in one field is a single step.
	 * @param {Partial<Choice>} changes
	 */
	choose(changes) {
		const choice = { ...this.choice, ...changes };
		const address = addressOf(choice);
		if (address === addressOf(this.choice))
			return;
		const typesOn = (changes.search && this.choice.search) || (changes.filter && this.choice.filter);
		this.apply(() => this.take(choice));
		history[typesOn ? "replaceState" : "pushState"](null, "", address);
	}
}
