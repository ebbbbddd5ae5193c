import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import { Link } from "wouter";

interface Tab {
  href: string;
  label: string;
  current: boolean;
  icon?: LucideIcon;
  count?: number;
}

/** On a narrow screen the row scrolls, and the current tab may be beyond its end. */
function reveal(tab: HTMLAnchorElement | null): void {
  tab?.parentElement?.scrollTo({ left: tab.offsetLeft - tab.offsetWidth });
}

/** Tabs are links, so that each has an address. */
export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }) {
  return (
    <nav
      aria-label={label}
      className="relative flex gap-3 sm:gap-5 overflow-x-auto shadow-[inset_0_-1px_var(--color-line)]"
    >
      {tabs.map(({ href, label, current, icon: Icon, count }) => (
        <Link
          key={href}
          ref={current ? reveal : undefined}
          href={href}
          aria-current={current ? "page" : undefined}
          className={clsx(
            "flex h-10 shrink-0 items-center gap-1.5 border-b-2 font-medium -outline-offset-2",
            current ? "border-ink" : "border-transparent text-muted hover:text-ink",
          )}
        >
          {Icon && <Icon className="max-sm:hidden" />}
          {label}
          {count !== undefined && (
            <span className="rounded-full bg-selected px-1.5 text-xs text-soft tabular-nums">{count}</span>
          )}
        </Link>
      ))}
    </nav>
  );
}
