import { type FileData, parseDiff } from "react-diff-view";

import { revealed } from "./hidden";

type Status = "New" | "Deleted";

interface Piece {
  path: string;
  status?: Status;
  lines: string[];
}

export interface Patch extends FileData {
  path: string;
  status?: Status;
  added: number;
  removed: number;
}

const HUNK = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;

/** Read a unified diff of any number of files. */
export function parsePatches(diff: string): Patch[] {
  return splitFiles(diff).flatMap(({ path, status, lines }) => {
    // The parser is given a plain name, since it stumbles on spaces and quotes in real ones.
    const [file] = parseDiff(["--- a/file", "+++ b/file", ...lines].join("\n"), { nearbySequences: "zip" });
    if (!file) return [];
    const changes = file.hunks.flatMap((hunk) => hunk.changes);
    const tally = (type: string) => changes.filter((change) => change.type === type).length;
    return { ...file, path, status, added: tally("insert"), removed: tally("delete") };
  });
}

/** A changed line can look like a file's header, so each hunk is measured by the counts in its own. */
function splitFiles(diff: string): Piece[] {
  const files: Piece[] = [];
  let [oldLeft, newLeft] = [0, 0];
  for (const line of revealed(diff).split("\n")) {
    const file = files.at(-1);
    const hunk = HUNK.exec(line);
    if (line.startsWith("\\")) continue;
    if (file && (oldLeft > 0 || newLeft > 0)) {
      if (!line.startsWith("+")) oldLeft--;
      if (!line.startsWith("-")) newLeft--;
      file.lines.push(line);
    } else if (file && hunk) {
      [oldLeft, newLeft] = [Number(hunk[1] ?? 1), Number(hunk[2] ?? 1)];
      file.lines.push(line);
    } else if (line.startsWith("--- ")) {
      const status = line === "--- /dev/null" ? "New" : undefined;
      files.push({ path: line.replace(/^--- (a\/)?/, ""), status, lines: [] });
    } else if (file && line === "+++ /dev/null") {
      file.status = "Deleted";
    } else if (file && line.startsWith("+++ ")) {
      file.path = line.replace(/^\+\+\+ (b\/)?/, "");
    }
  }
  return files.filter((file) => file.lines.length > 0);
}
