/** Between a form's text and a tool's arguments. */
export interface Schema {
  type?: string;
  description?: string;
  default?: unknown;
  anyOf?: Schema[];
  enum?: unknown[];
  properties?: Record<string, Schema>;
  required?: string[];
}

/** The one type that a value has, leaving null aside. */
export function typeOf(schema: Schema): string | undefined {
  const types = (schema.anyOf ?? [schema]).map((each) => each.type).filter((type) => type !== "null");
  return types.length === 1 ? types[0] : undefined;
}

/** A string is taken as typed, and anything else as JSON. An empty optional field is left out. */
export function readArguments(schema: Schema, textOf: (name: string) => string): Record<string, unknown> {
  const entries = Object.entries(schema.properties ?? {}).flatMap(([name, property]) => {
    const text = textOf(name);
    if (text === "" && !schema.required?.includes(name)) return [];
    return [[name, typeOf(property) === "string" ? text : readJson(name, text)]];
  });
  return Object.fromEntries(entries);
}

export function readJson(label: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`${label} must be JSON, such as 42, true, "text" or [1, 2].`);
  }
}
