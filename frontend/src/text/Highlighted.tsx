import { toJsxRuntime } from "hast-util-to-jsx-runtime";
import { memo } from "react";
import { Fragment, jsx, jsxs } from "react/jsx-runtime";
import { canHighlight, refractor } from "./grammars";

export default memo(function Highlighted({ text, language }: { text: string; language: string }) {
  if (!canHighlight(text, language)) return text;
  return toJsxRuntime(refractor.highlight(text, language), { Fragment, jsx, jsxs });
});
