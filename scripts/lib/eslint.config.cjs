// ESLint's rules for the page's scripts. The build joins them into one, so each sees the others' names.
const fs = require("fs");
const path = require("path");

const ASSETS = "src/export/html/assets";
const BROWSER = ["URLSearchParams", "Option", "addEventListener", "clearTimeout", "devicePixelRatio", "document",
	"getComputedStyle", "getSelection", "history", "location", "matchMedia", "setTimeout", "window"];

const read = name => fs.readFileSync(path.join(__dirname, "../..", ASSETS, name), "utf8");
const scripts = fs.readdirSync(path.join(__dirname, "../..", ASSETS)).filter(name => name.endsWith(".js"));

// The names that a script declares at its top level.
function namesOf(script) {
	const text = read(script);
	const constants = text.match(/^const .*/gm)?.flatMap(line => line.match(/(?<=^const |, )\w+(?= = )/g) ?? []) ?? [];
	return [...constants, ...text.match(/(?<=^(function|class|let) )\w+/gm) ?? []];
}

function configOf(script) {
	const others = scripts.filter(name => name !== script);
	const globals = [...BROWSER, ...others.flatMap(namesOf)];
	const usedElsewhere = namesOf(script).filter(name => others.some(other => new RegExp(`\\b${name}\\b`).test(read(other))));
	return {
		files: [`${ASSETS}/${script}`],
		languageOptions: {
			sourceType: "script",
			parserOptions: { ecmaFeatures: { impliedStrict: true } },
			globals: Object.fromEntries(globals.map(name => [name, "readonly"])),
		},
		rules: {
			...require("@eslint/js").configs.recommended.rules,
			"eqeqeq": "error",
			"no-eval": "error",
			"no-implied-eval": "error",
			"no-new-func": "error",
			// A name from a profile or from the address must never become markup.
			"no-restricted-properties": ["error",
				...["innerHTML", "outerHTML", "insertAdjacentHTML", "write"].map(property => ({ property }))],
			"no-unused-vars": ["error", { varsIgnorePattern: `^(${usedElsewhere.join("|")})$` }],
			"no-var": "error",
			"prefer-const": "error",
		},
	};
}

module.exports = scripts.map(configOf);
