import js from "@eslint/js";
import globals from "globals";

export default [
	{ ignores: ["build/", "testdata/"] },
	js.configs.recommended,
	{
		rules: {
			"eqeqeq": "error",
			"max-lines-per-function": ["error", 60],
			"no-shadow": "error",
			"no-var": "error",
			"prefer-const": "error",
		},
	},
	{
		files: ["writers/page/script/*.js"],
		languageOptions: { globals: globals.browser },
		rules: {
			// Names from a profile stay text.
			"no-eval": "error",
			"no-new-func": "error",
			"no-restricted-properties": ["error",
				...["innerHTML", "outerHTML", "insertAdjacentHTML", "write"].map((property) => ({ property }))],
		},
	},
	{
		// Parts of a test run in the page.
		files: ["tests/**/*.js"],
		languageOptions: { globals: { ...globals.node, ...globals.browser } },
	},
];
