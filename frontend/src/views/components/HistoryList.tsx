import { History } from "lucide-react";
import { Link } from "wouter";
import { usePages } from "@/gateway/queries";
import { type ComponentKey, reviewAt } from "@/shell/addresses";
import { words } from "@/text/format";
import { VersionTag } from "@/ui/Badge";
import { Section } from "@/ui/Section";
import { Empty, Loaded, ShowMore } from "@/ui/States";
import { Time } from "@/ui/Time";

export function HistoryList({ id }: { id: ComponentKey }) {
  const query = usePages("extension.history", id);
  return (
    <Section title="History" hint="Every check, grant, ruling, rejection and rollback. None is ever erased.">
      <Loaded query={{ ...query, data: query.data?.flatMap((page) => page.items) }}>
        {(items) =>
          items.length ? (
            <ol className="card divide-y">
              {items.map(({ seq_no, action, version, digest, by, detail, at }) => (
                <li key={seq_no} className="px-3 py-2">
                  <p className="flex flex-wrap items-center gap-x-2">
                    <span className="font-medium">{words(action)}</span>
                    {version && digest && (
                      <Link href={reviewAt({ ...id, digest })} className="flex rounded-xs">
                        <VersionTag version={version} />
                      </Link>
                    )}
                    {by && <span className="wrap-anywhere text-soft">by {by}</span>}
                    <span className="ml-auto text-xs text-muted">
                      <Time at={at} />
                    </span>
                  </p>
                  {detail && <p className="wrap-anywhere text-muted">{detail}</p>}
                </li>
              ))}
            </ol>
          ) : (
            <Empty icon={History} title="Nothing has happened yet">
              Its first proposal will be listed here.
            </Empty>
          )
        }
      </Loaded>
      <ShowMore query={query} />
    </Section>
  );
}
