import { expect, test } from "vitest";
import { readArguments, type Schema } from "./arguments";

const SCHEMA: Schema = {
  properties: {
    text: { type: "string" },
    limit: { type: "integer" },
    label: { anyOf: [{ type: "string" }, { type: "null" }] },
  },
  required: ["text"],
};

const read = (fields: Record<string, string>) => readArguments(SCHEMA, (name) => fields[name] ?? "");

test("strings are taken as typed, and other values as JSON", () => {
  expect(read({ text: "42", limit: "42", label: "true" })).toEqual({ text: "42", limit: 42, label: "true" });
});

test("an empty field is left out unless it is required", () => {
  expect(read({})).toEqual({ text: "" });
});

test("a value that is not JSON names its field", () => {
  expect(() => read({ limit: "ten" })).toThrow("limit must be JSON");
});
