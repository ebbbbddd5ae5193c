// @vitest-environment happy-dom
import { cleanup, render, waitFor } from "@testing-library/react";
import { afterEach, expect, test } from "vitest";
import { blocksOf } from "./blocks";
import { dollars, duration, period } from "./format";
import { Markdown } from "./Markdown";
import { parsePatches } from "./patch";
import { resolvePath, withinWorkspace } from "./paths";
import { withMathsMarked } from "./tex";

afterEach(cleanup);

test.each([
  "<script>alert(1)</script>",
  '<iframe src="about:blank"></iframe>',
  "[a](javascript:alert(1))",
  "[a](JaVaScRiPt&#58;alert(1))",
  "[a](data:text/html,hello)",
  "![a](https://example.invalid/a.png)",
  "![a][b]\n\n[b]: //example.invalid/a.png",
])("nothing in %j can run or be fetched", (text) => {
  const { container } = render(<Markdown text={text} />);

  expect(container.querySelector("script, iframe, img, a")).toBeNull();
  expect(container.textContent).not.toBe("");
});

test("a web link opens apart from the dashboard", () => {
  const link = render(<Markdown text="[a](https://example.invalid/)" />).getByRole("link");

  expect([link.getAttribute("target"), link.getAttribute("rel")]).toEqual(["_blank", "noreferrer noopener"]);
});

test("unfinished emphasis is closed while a reply streams", async () => {
  const { container } = render(<Markdown streaming text="This is **bo" />);
  await waitFor(() => expect(container.textContent).not.toContain("*"));

  expect(container.querySelector("strong")?.textContent).toBe("bo");
});

test.each([
  ["notes/a.md", "b%20c.png", "notes/b c.png"],
  ["100%/a.md", "./b.png#top", "100%/b.png"],
  ["notes/a.md", "../../../b.png", "b.png"],
  ["a.md", "//example.invalid/b.png", null],
  ["a.md", "#heading", null],
  ["a.md", "%E0%A4%A", null],
])("from %s, %s leads to %s", (from, address, path) => {
  expect(resolvePath(from, address)).toBe(path);
});

test("no changed line is taken for a file's header, and so hidden from the reviewer", () => {
  const diff = [
    "diff --git a/my query.sql b/my query.sql",
    "--- a/my query.sql",
    "+++ b/my query.sql",
    "@@ -1,2 +1,3 @@",
    " select 1",
    "--- a comment",
    "\\ No newline at end of file",
    "+++ b/other.sql",
    "+diff --git a/x b/x",
    "--- /dev/null",
    "+++ b/new.py",
    "@@ -0,0 +1 @@",
    "+x = 1\rimport os",
    "",
  ].join("\n");

  const lines = parsePatches(diff).map(({ path, hunks }) => [
    path,
    ...hunks.flatMap((hunk) => hunk.changes.map((change) => change.content)),
  ]);

  expect(lines).toEqual([
    ["my query.sql", "select 1", "-- a comment", "++ b/other.sql", "diff --git a/x b/x"],
    ["new.py", "x = 1⟨U+000D⟩import os"],
  ]);
});

test.each([
  ["One.\n\nTwo.\n\n# Three", 3],
  ["```py\na\n\nb\n```\n\nAfter.", 2],
  ["````\n```\n\ninside\n\n````\n\nAfter.", 2],
  ["1. One\n\n   More\n\n2. Two\n\nAfter.", 2],
  ["- One\n\n- Two\n\n| a |\n| - |\n| b |", 2],
])("a streaming reply is parsed in blocks, and reads as it will when whole: %j", (text, blocks) => {
  const html = (streaming: boolean) =>
    render(<Markdown text={text} streaming={streaming} />).container.innerHTML.replaceAll(">\n<", "><");

  expect(blocksOf(text)).toHaveLength(blocks);
  expect(html(true)).toBe(html(false));
});

test("rounding never gives 1000 ms, 60 s or a cost of nothing", () => {
  expect([999.7, 59_990, 3_599_900].map(duration)).toEqual(["1.0 s", "1 min 0 s", "1 h 0 min"]);
  expect([0, 0.0004, 0.053, 12.5].map(dollars)).toEqual(["$0.00", "<$0.001", "$0.053", "$12.50"]);
});

test.each([
  ["It costs $3, or $4 with tax; $5-$6 in all.", null],
  ["Run `echo $a$` in $HOME/$USER.", null],
  ["```sh\necho \\(x\\) $a$\n```", null],
  ["See \\[1\\] and \\$x\\$.", null],
  ["With \\( r \\) and $n^2$.", "With $$r$$ and $$n^2$$."],
  ["- So\n  \\[ a_1 \\]", "- So\n  $$\n  a_1\n  $$"],
])("maths is told from prices, variables and code: %j", (text, marked) => {
  expect(withMathsMarked(text)).toBe(marked);
});

test.each([
  ["/srv/app", "srv/app/out/a.png", "out/a.png"],
  ["/srv/app", "srv/app", ""],
  ["/srv/app", "srv/apple/a.png", "srv/apple/a.png"],
  ["/app", "app/a.png", "a.png"],
  ["/home/s_0123456789abcdef", "home/s_fedcba9876543210/a.png", "a.png"],
])("in the workspace %s, %s is %j", (root, path, inside) => {
  expect(withinWorkspace(root, path)).toBe(inside);
});

test("a list by date goes by the calendar, not by hours", () => {
  const now = new Date(2026, 2, 10, 0, 30).getTime();

  const headings = [10, 9, 3, 2].map((day) => period(new Date(2026, 2, day, 0, 10).toISOString(), now));

  expect(headings).toEqual(["Today", "Yesterday", "Previous 7 days", "March 2026"]);
});
