import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";

/** The half of `remark-gfm` that reads. The half that writes would add to every session's first load. */
export function readGfm(this: { data(key: string, value: unknown): unknown }): void {
  this.data("micromarkExtensions", [gfm()]);
  this.data("fromMarkdownExtensions", [gfmFromMarkdown()]);
}
