import type { ReactNode } from "react";

export function Table({ children }: { children: ReactNode }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and a keyboard must be able to scroll it
    <div tabIndex={0} className="overflow-x-auto rounded-lg border">
      <table className="grid-table">{children}</table>
    </div>
  );
}
