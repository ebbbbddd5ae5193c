import { useInfiniteQuery } from "@tanstack/react-query";
import { History, Undo2 } from "lucide-react";
import { useState } from "react";
import { gateway } from "@/gateway/connection";
import { POLL_MS, useRead } from "@/gateway/queries";
import type { ConfigSnapshot } from "@/protocol/generated";
import BareDiff from "@/text/Diff";
import { Badge } from "@/ui/Badge";
import { Button, ButtonLink } from "@/ui/Button";
import { Section } from "@/ui/Section";
import { Empty, Loaded, ShowMore } from "@/ui/States";
import { Time } from "@/ui/Time";
import { diffOf, FileProblems, RollbackDialog } from "./Rollback";

function useSnapshots(plugin?: string) {
  return useInfiniteQuery({
    queryKey: plugin ? ["plugin.history", plugin] : ["config.history"],
    queryFn: ({ pageParam: before_version }) =>
      plugin
        ? gateway.call("plugin.history", { name: plugin, before_version })
        : gateway.call("config.history", { before_version }),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => (page.has_more ? page.snapshots.at(-1)?.version : undefined),
    select: (data) => data.pages.flatMap((page) => page.snapshots),
    refetchInterval: POLL_MS,
  });
}

export function ConfigurationHistory() {
  const query = useSnapshots();
  const configuration = useRead("config.show", {}, { poll: true }).data;
  return (
    <>
      {configuration && <FileProblems configuration={configuration} />}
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
              <Snapshots snapshots={snapshots} query={query} />
            </Section>
          )
        }
      </Loaded>
    </>
  );
}

export function PluginHistory({ name }: { name: string }) {
  const query = useSnapshots(name);
  return (
    <Loaded query={query}>
      {(snapshots) => <Snapshots snapshots={snapshots} query={query} plugin={name} />}
    </Loaded>
  );
}

interface Props {
  snapshots: ConfigSnapshot[];
  query: ReturnType<typeof useSnapshots>;
  plugin?: string;
}

function Snapshots({ snapshots, query, plugin }: Props) {
  const [target, setTarget] = useState<ConfigSnapshot | null>(null);
  return (
    <>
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
      {target && snapshots[0] && (
        <RollbackDialog
          target={target}
          latest={snapshots[0]}
          plugin={plugin}
          onClose={() => setTarget(null)}
        />
      )}
    </>
  );
}
