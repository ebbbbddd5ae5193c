import Papa from "papaparse";

/** Excel lets a file name its own delimiter, on a first line that is no row. */
const DECLARATION = /^\ufeff?sep=(.)(\r\n?|\n)/i;

export function rowsOf(text: string): string[][] {
  const [declaration = "", delimiter] = DECLARATION.exec(text) ?? [];
  return Papa.parse<string[]>(text.slice(declaration.length), { delimiter, skipEmptyLines: true }).data;
}
