import bash from "refractor/bash";
import { refractor } from "refractor/core";
import css from "refractor/css";
import diff from "refractor/diff";
import go from "refractor/go";
import json from "refractor/json";
import markdown from "refractor/markdown";
import python from "refractor/python";
import rust from "refractor/rust";
import sql from "refractor/sql";
import toml from "refractor/toml";
import tsx from "refractor/tsx";
import yaml from "refractor/yaml";

for (const grammar of [bash, css, diff, go, json, markdown, python, rust, sql, toml, tsx, yaml]) {
  refractor.register(grammar);
}
refractor.alias({ json: ["jsonc", "jsonl"], rust: ["rs"], javascript: ["mjs"], bash: ["zsh", "console"] });

/** Highlighting blocks the page, so longer text stays plain. */
const MAX_HIGHLIGHTED_CHARS = 30_000;

export function canHighlight(text: string, language: string): boolean {
  return text.length <= MAX_HIGHLIGHTED_CHARS && refractor.registered(language);
}

export { refractor };
