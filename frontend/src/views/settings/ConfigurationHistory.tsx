import { useInfiniteQuery } from "@tanstack/react-query";
import { createPatch } from "diff";
import { History, Undo2 } from "lucide-react";
import { useState } from "react";
import { gateway } from "@/gateway/connection";
import { useAction } from "@/gateway/queries";
import type { ConfigSnapshot } from "@/protocol/generated";
import BareDiff, { Diff } from "@/text/Diff";
import { Badge } from "@/ui/Badge";
import { Button, ButtonLink } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { Section } from "@/ui/Section";
import { Empty, Loaded, ShowMore } from "@/ui/States";
import { Time } from "@/ui/Time";
import { announce } from "./Configuration";

const diffOf = (before: string, after: string) => createPatch("config.toml", before, after);

export function ConfigurationHistory() {
  const query = useInfiniteQuery({
    queryKey: ["config.history"],
    queryFn: ({ pageParam }) => gateway.call("config.history", { before_version: pageParam }),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => (page.has_more ? page.snapshots.at(-1)?.version : undefined),
    select: (data) => data.pages.flatMap((page) => page.snapshots),
  });
  const [target, setTarget] = useState<ConfigSnapshot | null>(null);
  const restore = useAction("config.rollback", {
    inline: true,
    onSuccess(change) {
      announce(change);
      setTarget(null);
    },
  });
  return (
    <Loaded query={query}>
      {(snapshots) =>
        !snapshots.length ? (
          <Empty
            icon={History}
            title="No changes yet"
            action={<ButtonLink href="/settings/configuration">Change a setting</ButtonLink>}
          >
            Each change to config.toml will be kept here, ready to roll back.
          </Empty>
        ) : (
          <Section
            title="Changes to config.toml"
            hint="A rollback is one more change, so it can be rolled back too."
          >
            <ol className="space-y-3">
              {snapshots.map((snapshot, place) => (
                <li key={snapshot.version} className="card">
                  <div className="flex flex-wrap items-center gap-3 bg-sunken px-3 py-2">
                    <span className="text-muted tabular-nums">#{snapshot.version}</span>
                    <p className="min-w-0 flex-1 basis-40 wrap-anywhere">
                      <span className="font-medium">{snapshot.reason}</span>
                      <span className="text-muted">
                        {" "}
                        · {snapshot.author} · <Time at={snapshot.created_at} />
                      </span>
                    </p>
                    {place === 0 ? (
                      <Badge tone="success">In force</Badge>
                    ) : (
                      <Button small icon={Undo2} onClick={() => setTarget(snapshot)}>
                        Roll back to #{snapshot.version}
                      </Button>
                    )}
                  </div>
                  {(place + 1 < snapshots.length || !query.hasNextPage) && (
                    <div className="border-t empty:hidden">
                      <BareDiff diff={diffOf(snapshots[place + 1]?.content ?? "", snapshot.content)} />
                    </div>
                  )}
                </li>
              ))}
            </ol>
            <ShowMore query={query} />
            {target && (
              <Dialog
                wide
                title={`Roll the settings back to #${target.version}?`}
                description="Secrets stay as they are now."
                confirm="Roll back"
                action={restore}
                onClose={() => setTarget(null)}
                onConfirm={() => restore.mutate({ version: target.version })}
              >
                <Diff diff={diffOf(snapshots[0]?.content ?? "", target.content)} />
              </Dialog>
            )}
          </Section>
        )
      }
    </Loaded>
  );
}
