/** What a component uses, and what uses it. */
import { Link } from "wouter";
import type { Dependent, UsedTool } from "@/protocol/generated";
import { componentAt } from "@/shell/addresses";
import { Badge } from "@/ui/Badge";
import { Fact } from "@/ui/Section";
import type { ComponentProps } from "./props";

export function Neighbours({ component: { reach, used_by } }: ComponentProps) {
  const uses = reach?.uses ?? [];
  if (!uses.length && !used_by.length) return null;
  return (
    <dl className="card grid gap-4 px-4 py-3 sm:grid-cols-2">
      <Fact label="Uses">{uses.length ? <UsedTools uses={uses} /> : "No other tool"}</Fact>
      <Fact label="Used by">{used_by.length ? <Dependents dependents={used_by} /> : "Nothing"}</Fact>
    </dl>
  );
}

export function UsedTools({ uses }: { uses: UsedTool[] }) {
  return (
    <ul aria-label="Uses" className="space-y-1">
      {uses.map(({ name, component, through, exists, mutates, allows }) => (
        <li key={name}>
          <span className="flex flex-wrap items-center gap-x-2">
            {component ? (
              <Link href={componentAt(component)} className="link">
                {name} v{component.version}
              </Link>
            ) : (
              name
            )}
            {through && <span className="text-muted">through {through}</span>}
            {!exists && <Badge tone="danger">Missing</Badge>}
            {mutates && <Badge tone="warning">May change things</Badge>}
          </span>
          {allows.map((each) => (
            <p key={each} className="text-xs text-muted">
              {each}
            </p>
          ))}
        </li>
      ))}
    </ul>
  );
}

export function Dependents({ dependents }: { dependents: Dependent[] }) {
  return (
    <ul aria-label="Used by" className="space-y-1">
      {dependents.map(({ kind, name, id, through }) => (
        <li key={`${kind}/${id ?? name}/${through}`} className="flex flex-wrap gap-x-2 wrap-anywhere">
          {kind === "tool" || kind === "environment" ? (
            <Link href={componentAt({ kind, name })} className="link">
              {name}
            </Link>
          ) : (
            <span>{name}</span>
          )}
          <span className="text-muted">{through ? `${kind}, through ${through}` : kind}</span>
        </li>
      ))}
    </ul>
  );
}
