import type { ComponentType } from "react";
import type { Item } from "@/state/items";

const INDENT_REM = 1;

interface Props {
  item: Item<"tool">;
  Card: ComponentType<{ item: Item<"tool"> }>;
}

export default function NestedCalls({ item: { nested = [], nestedCount = 0 }, Card }: Props) {
  const depths = new Map<string | null | undefined, number>();
  const rows = nested.map((item) => {
    const depth = (depths.get(item.call?.payload.parent_call_id) ?? -1) + 1;
    depths.set(item.call?.payload.call_id, depth);
    return (
      <li key={item.id} style={{ marginLeft: `${depth * INDENT_REM}rem` }}>
        <Card item={item} />
      </li>
    );
  });
  const more = nestedCount - nested.length;
  return (
    <>
      <ol aria-label="Calls that it made">{rows}</ol>
      {more > 0 && <p className="text-xs text-muted">{more.toLocaleString()} more are in the log.</p>}
    </>
  );
}
