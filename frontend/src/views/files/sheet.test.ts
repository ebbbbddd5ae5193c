import { expect, test } from "vitest";
import { rowsOf } from "./sheet";

test.each([
  'city,note\nOslo,"cold, dark"\n',
  '\ufeffcity,note\r\nOslo,"cold, dark"\r\n\r\n',
  'city,note\rOslo,"cold, dark"',
  '"city","note"\n"Oslo","cold, dark"',
  "city;note\nOslo;cold, dark\n",
  "city\tnote\nOslo\tcold, dark\n",
  "sep=;\r\ncity;note\r\nOslo;cold, dark\r\n",
])("a sheet reads the same however it was saved: %j", (text) => {
  expect(rowsOf(text)).toEqual([
    ["city", "note"],
    ["Oslo", "cold, dark"],
  ]);
});
