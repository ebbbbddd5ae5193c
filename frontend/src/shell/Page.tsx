import clsx from "clsx";
import { ChevronRight, PanelLeft } from "lucide-react";
import { createContext, type ReactNode, use, useEffect } from "react";
import { Link } from "wouter";
import { IconButton } from "@/ui/Button";

export const OpenDrawerContext = createContext(() => {});

interface HeaderProps {
  title: string;
  parent?: { label: string; href: string };
  actions?: ReactNode;
}

export function PageHeader({ title, parent, actions }: HeaderProps) {
  const openDrawer = use(OpenDrawerContext);
  useEffect(() => {
    document.title = `${title} · AgentEvolver`;
  }, [title]);
  return (
    <header className="flex h-12 shrink-0 items-center gap-1.5 border-b px-2 md:pl-5">
      <IconButton icon={PanelLeft} label="Open the navigation" className="md:hidden" onClick={openDrawer} />
      {parent && (
        <>
          <Link href={parent.href} className="rounded-xs text-muted hover:text-ink">
            {parent.label}
          </Link>
          <ChevronRight className="size-3.5 text-muted" />
        </>
      )}
      <h1 className="min-w-0 flex-1 truncate font-medium">{title}</h1>
      {actions}
    </header>
  );
}

/** A view's header, above a column that scrolls. */
export function Page({ wide, children, ...header }: HeaderProps & { wide?: boolean; children: ReactNode }) {
  return (
    <>
      <PageHeader {...header} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and a keyboard must be able to scroll it */}
      <div tabIndex={0} className="relative flex-1 overflow-y-auto -outline-offset-2">
        <div
          className={clsx(
            "mx-auto flex min-h-full flex-col gap-6 p-4 pb-12 md:px-8 md:pt-7",
            wide ? "max-w-7xl" : "max-w-4xl",
          )}
        >
          {children}
        </div>
      </div>
    </>
  );
}

/** A page's own heading, with a line on what it is for. */
export function Intro({
  title,
  action,
  children,
}: {
  title: ReactNode;
  action?: ReactNode;
  children?: ReactNode;
}) {
  return (
    <div className="flex flex-wrap items-start justify-between gap-x-6 gap-y-3">
      <div className="min-w-0 flex-1 basis-72">
        <h2 className="flex flex-wrap items-center gap-x-2.5 text-xl font-semibold wrap-anywhere">{title}</h2>
        {children && <div className="mt-1 text-base wrap-anywhere text-muted">{children}</div>}
      </div>
      {action && <div className="flex items-center gap-2">{action}</div>}
    </div>
  );
}
