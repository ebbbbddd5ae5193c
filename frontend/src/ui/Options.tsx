import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import { type KeyboardEvent, useId, useState } from "react";

export interface Option {
  key: string;
  icon: LucideIcon;
  label: string;
  hint?: string;
  pick(): void;
}

/** Suggestions for a text box, which keeps the focus. A new `query` makes the first one active again. */
export function useOptions(options: Option[], query: string) {
  const id = useId();
  const [chosen, choose] = useState({ query, index: 0 });
  const active = chosen.query === query ? Math.min(chosen.index, options.length - 1) : 0;
  const open = options.length > 0;

  /** Returns whether the key was used. */
  function onKey(event: KeyboardEvent): boolean {
    if (!open || event.nativeEvent.isComposing || event.shiftKey) return false;
    const step = { ArrowDown: 1, ArrowUp: options.length - 1 }[event.key];
    if (step !== undefined) choose({ query, index: (active + step) % options.length });
    else if (event.key === "Enter") options[active]?.pick();
    else return false;
    event.preventDefault();
    return true;
  }

  const wiring = open ? { "aria-controls": id, "aria-activedescendant": `${id}-${active}` } : {};
  return { id, options, active, open, onKey, wiring: { "aria-autocomplete": "list" as const, ...wiring } };
}

interface Props {
  list: ReturnType<typeof useOptions>;
  label: string;
  className?: string;
}

const reveal = (element: HTMLElement | null) => void element?.scrollIntoView({ block: "nearest" });

export function Options({ list: { id, options, active, open }, label, className }: Props) {
  if (!open) return null;
  return (
    <div id={id} role="listbox" aria-label={label} className={clsx("p-1", className)}>
      {options.map(({ key, icon: Icon, label, hint, pick }, index) => (
        // biome-ignore lint/a11y/useKeyWithClickEvents: the text box handles the keys
        <div
          key={key}
          id={`${id}-${index}`}
          ref={index === active ? reveal : undefined}
          role="option"
          tabIndex={-1}
          aria-selected={index === active}
          className="option hover:bg-hover aria-selected:bg-selected"
          onMouseDown={(event) => event.preventDefault()}
          onClick={pick}
        >
          <Icon className="text-muted" />
          <span className="max-w-[calc(100%-2rem)] shrink-0 truncate">{label}</span>
          <span className="flex-1 truncate text-right text-xs text-soft">{hint}</span>
        </div>
      ))}
    </div>
  );
}
