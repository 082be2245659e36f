// speedscope.js PACKAGE TRACE: reads the trace with speedscope's importer, and prints its threads,
// each function's own and total microseconds, and the importer's warnings, as JSON.
"use strict";
const fs = require("fs");
const path = require("path");
const vm = require("vm");

// The package is one bundle for a browser, which exports nothing. Its last statement, which would
// draw the page, gives way to one that hands out the importer.
function loadImporter(directory, warnings) {
	const release = path.join(directory, "dist/release");
	const name = fs.readdirSync(release).find((file) => /^speedscope-.*\.js$/.test(file));
	const bundle = fs.readFileSync(path.join(release, name), "utf8");
	const importer = /function (\w+)\(\w,\w\)\{return\(await \w+\)\.importProfileGroupFromText/.exec(bundle)[1];
	const start = bundle.lastIndexOf("console.log(`speedscope v");
	const ignore = () => {};
	const browser = {
		console: { log: ignore, warn: (...words) => warnings.push(words.join(" ")) },
		location: { hash: "", protocol: "file:" },
		navigator: { userAgent: "", platform: "" },
		document: {},
		matchMedia: () => ({ matches: false, addEventListener: ignore }),
		addEventListener: ignore,
		TextDecoder,
		TextEncoder,
	};
	browser.window = browser.self = browser;
	vm.runInNewContext(`${bundle.slice(0, start)}window.importer=${importer}})();`, browser);
	return browser.importer;
}

async function main(directory, trace) {
	const result = { threads: [], own: {}, total: {}, warnings: [] };
	const group = await loadImporter(directory, result.warnings)(trace, fs.readFileSync(trace, "utf8"));
	for (const profile of group.profiles) {
		result.threads.push(profile.getName());
		profile.forEachFrame((frame) => {
			result.own[frame.name] = (result.own[frame.name] ?? 0) + frame.getSelfWeight();
			result.total[frame.name] = (result.total[frame.name] ?? 0) + frame.getTotalWeight();
		});
	}
	console.log(JSON.stringify(result));
}

main(...process.argv.slice(2));
