import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { TINT, type Tone } from "./tone";

interface Props {
  tone?: Tone;
  icon?: LucideIcon;
  children: ReactNode;
}

export function Badge({ tone = "neutral", icon: Icon, children }: Props) {
  return (
    <span
      className={clsx(
        "inline-flex h-5 shrink-0 items-center gap-1 rounded-full px-2 font-sans text-xs font-medium tracking-normal whitespace-nowrap",
        TINT[tone],
      )}
    >
      {Icon && <Icon className="-ml-0.5 size-3 stroke-[2.25]" />}
      {children}
    </span>
  );
}

export function VersionTag({ version }: { version: number }) {
  return (
    <span className="shrink-0 rounded-sm border px-1 font-mono text-xs leading-4 font-normal text-soft">
      v{version}
    </span>
  );
}

/** An icon on a tile, to head a row or a card. */
export function Tile({ icon: Icon, tone = "neutral" }: { icon: LucideIcon; tone?: Tone }) {
  return (
    <span className={clsx("grid size-8 shrink-0 place-items-center rounded-lg", TINT[tone])}>
      <Icon />
    </span>
  );
}
