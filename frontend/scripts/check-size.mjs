// Fails the build when a first visit would download more than the budget.
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

const BUDGET_BYTES = 250_000;
const root = new URL("../../agentevolver/gateway/static/", import.meta.url);
const manifest = JSON.parse(readFileSync(new URL(".vite/manifest.json", root), "utf8"));

function filesOf(key, seen = new Set()) {
  if (seen.has(key)) return [];
  seen.add(key);
  const { file, css = [], imports = [] } = manifest[key];
  return [file, ...css, ...imports.flatMap((each) => filesOf(each, seen))];
}

const font = Object.keys(manifest).find((key) => key.includes("inter-latin-wght-normal"));
const visits = {
  "The first screen, with its font": ["index.html", font],
  "A link to a session, before fonts": ["index.html", "src/views/chat/SessionView.tsx"],
};

for (const [visit, keys] of Object.entries(visits)) {
  const files = new Set(["index.html", ...keys.flatMap((key) => filesOf(key))]);
  const bytes = [...files].reduce((sum, file) => sum + gzipSync(readFileSync(new URL(file, root))).length, 0);
  console.log(`${visit}: ${Math.round(bytes / 1000)} kB gzipped, of ${BUDGET_BYTES / 1000} kB allowed`);
  if (bytes > BUDGET_BYTES) process.exitCode = 1;
}
