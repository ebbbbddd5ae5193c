import { CircleAlert, type LucideIcon, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { GatewayError } from "@/protocol/client";
import { Button } from "./Button";

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  /** What to do next. */
  children: ReactNode;
  action?: ReactNode;
}

export function Empty({ icon: Icon, title, children, action }: EmptyProps) {
  return (
    <div className="m-auto flex max-w-sm flex-col items-center px-4 py-14 text-center">
      <span className="grid size-10 place-items-center rounded-xl border bg-sunken text-muted shadow-control">
        <Icon className="size-5" />
      </span>
      <p className="mt-4 text-base font-semibold">{title}</p>
      <p className="mt-1 text-balance wrap-anywhere text-muted">{children}</p>
      {action && <div className="mt-5 flex flex-wrap justify-center gap-2">{action}</div>}
    </div>
  );
}

export function Loading() {
  return (
    <div role="status" aria-label="Loading" className="mx-auto w-full max-w-3xl animate-late space-y-3 p-6">
      {["w-1/3", "w-11/12", "w-2/3"].map((width) => (
        <div key={width} className={`h-3.5 animate-pulse rounded-sm bg-selected ${width}`} />
      ))}
    </div>
  );
}

const isMissing = (error: Error | null) => error instanceof GatewayError && error.code === "not_found";

export function Failure({ error, retry }: { error: Error; retry(): void }) {
  const missing = isMissing(error);
  return (
    <Empty
      icon={missing ? SearchX : CircleAlert}
      title={missing ? "Not found" : "This could not be shown"}
      action={!missing && <Button onClick={retry}>Try again</Button>}
    >
      {error.message}
    </Empty>
  );
}

interface LoadedProps<T> {
  query: { data: T | undefined; error: Error | null; refetch(): unknown };
  children(data: T): ReactNode;
}

/**
 * Show a query's answer, or that it is on its way, or why it failed.
 * An answer outlasts a later failure, unless that says that the thing is gone.
 */
export function Loaded<T>({ query, children }: LoadedProps<T>) {
  if (query.data !== undefined && !isMissing(query.error)) return children(query.data);
  return query.error ? <Failure error={query.error} retry={query.refetch} /> : <Loading />;
}

interface MoreProps {
  query: { hasNextPage: boolean; isFetchingNextPage: boolean; fetchNextPage(): unknown };
}

export function ShowMore({ query }: MoreProps) {
  if (!query.hasNextPage) return null;
  return (
    <Button
      small
      variant="ghost"
      className="mt-1 w-full"
      busy={query.isFetchingNextPage}
      onClick={() => query.fetchNextPage()}
    >
      Show more
    </Button>
  );
}

/** The empty state of one section among several. */
export function EmptySection({ children }: { children: ReactNode }) {
  return (
    <p className="rounded-lg border border-dashed border-edge px-4 py-3 wrap-anywhere text-muted">
      {children}
    </p>
  );
}
