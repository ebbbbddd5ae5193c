/** Fetched only for text that has maths in it. */
import katex from "katex";
import "katex/dist/katex.css";
import remarkMath from "remark-math";

/** So that no formula can cover the page. */
const MAX_SIZE_EM = 20;

export const readMaths = [remarkMath, { singleDollarTextMath: false }] as const;

/** A formula can neither link nor fetch, and one that cannot be read stays as it was written. */
export function drawFormula(element: HTMLElement, tex: string, displayMode: boolean): void {
  try {
    katex.render(tex, element, { displayMode, trust: false, strict: false, maxSize: MAX_SIZE_EM });
  } catch {
    element.textContent = tex;
  }
}
