import { createPatch } from "diff";
import { Undo2 } from "lucide-react";
import { useAction, useRead } from "@/gateway/queries";
import type { MemoryPage } from "@/protocol/generated";
import BareDiff from "@/text/Diff";
import { words } from "@/text/format";
import { Button } from "@/ui/Button";
import { Fold } from "@/ui/Fold";
import { Section } from "@/ui/Section";
import { Loaded } from "@/ui/States";
import { Time } from "@/ui/Time";

export function History({ page }: { page: MemoryPage }) {
  const changes = useRead("memory.history", page.scope, { poll: true }).data?.revisions ?? [];
  if (!changes.length) return null;
  return (
    <Section title="History">
      <ol className="card divide-y">
        {changes.map(({ revision, action, author, created_at }) => (
          <li key={revision}>
            <Fold
              summaryClassName="w-full gap-3! px-4 py-2 hover:bg-hover"
              summary={
                <>
                  <span className="w-8 text-muted tabular-nums">#{revision}</span>
                  <span className="flex-1 truncate">
                    {words(action)} by {author}
                  </span>
                  <span className="text-muted">
                    <Time at={created_at} />
                  </span>
                </>
              }
            >
              <Change page={page} revision={revision} />
            </Fold>
          </li>
        ))}
      </ol>
    </Section>
  );
}

function Change({ page, revision }: { page: MemoryPage; revision: number }) {
  const before = useRead("memory.get", { ...page.scope, revision: revision - 1 }, { enabled: revision > 1 });
  const after = useRead("memory.get", { ...page.scope, revision });
  const restore = useAction("memory.set");
  return (
    <Loaded query={revision > 1 && before.isPending ? before : after}>
      {({ content }) => (
        <div className="border-t">
          <BareDiff
            diff={createPatch("memory", before.data?.content ?? "", content, "", "", {
              context: Number.MAX_SAFE_INTEGER,
            })}
          />
          <div className="flex justify-end border-t bg-sunken px-3 py-2">
            <Button
              small
              icon={Undo2}
              disabled={content === page.content}
              busy={restore.isPending}
              onClick={() => restore.mutate({ ...page.scope, content, expected_revision: page.revision })}
            >
              Restore #{revision}
            </Button>
          </div>
        </div>
      )}
    </Loaded>
  );
}
