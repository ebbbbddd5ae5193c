import clsx from "clsx";
import { FlaskConical, Plus } from "lucide-react";
import { useState } from "react";
import { useAction, usePages } from "@/gateway/queries";
import type { CaseEntry } from "@/protocol/generated";
import type { ComponentKey } from "@/shell/addresses";
import { Code } from "@/text/Code";
import { Badge } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import { Section } from "@/ui/Section";
import { Empty, Loaded, ShowMore } from "@/ui/States";
import { AddCases } from "./AddCases";
import { notifyAdded } from "./cases";

export function CaseList({ id }: { id: ComponentKey }) {
  const query = usePages("extension.cases.list", id);
  const [adding, setAdding] = useState(false);
  return (
    <Section
      title="Cases"
      hint="What every later version must pass."
      action={
        <Button icon={Plus} onClick={() => setAdding(true)}>
          Add held-out cases
        </Button>
      }
    >
      <Loaded query={query}>
        {(pages) =>
          pages[0]?.cases.length ? (
            <ul className="card divide-y">
              {pages
                .flatMap((page) => page.cases)
                .map((entry) => (
                  <Row key={entry.case_id + entry.role} id={id} entry={entry} />
                ))}
            </ul>
          ) : (
            <Empty icon={FlaskConical} title="No cases in force">
              Add some that authors cannot see, so that passing means something.
            </Empty>
          )
        }
      </Loaded>
      <ShowMore query={query} />
      {adding && <AddCases id={id} onClose={() => setAdding(false)} />}
    </Section>
  );
}

function Row({ id, entry }: { id: ComponentKey; entry: CaseEntry }) {
  const [retiring, setRetiring] = useState(false);
  const retire = useAction("extension.cases.retire", { inline: true, onSuccess: () => setRetiring(false) });
  const restore = useAction("extension.cases.restore", {
    onSuccess: (result) => result.live_failures && notifyAdded(result),
  });
  const retired = entry.retired !== null;
  const body = (
    <Code
      wrap
      language="json"
      text={entry.case ? JSON.stringify(entry.case, null, 1).replace(/\n */g, " ") : "Too large to show"}
      className={clsx("max-h-40", retired && "line-through")}
    />
  );
  return (
    <li className="flex flex-wrap items-center gap-x-3 gap-y-1 py-2 pr-2 pl-4">
      <div className="min-w-0 flex-1 basis-72">{body}</div>
      <Badge tone={entry.role === "held_out" ? "accent" : "neutral"}>
        {entry.role === "held_out" ? `Held out · ${entry.origin}` : "Inherited"}
      </Badge>
      {retired ? (
        <>
          <span title={entry.retired ?? ""} className="text-xs text-muted">
            Retired
          </span>
          <Button
            small
            variant="ghost"
            busy={restore.isPending}
            onClick={() => restore.mutate({ ...id, case_id: entry.case_id })}
          >
            Restore
          </Button>
        </>
      ) : (
        <Button small variant="ghost" onClick={() => setRetiring(true)}>
          Retire
        </Button>
      )}
      {retiring && (
        <Dialog
          danger
          title="Retire this case?"
          description="Later versions will no longer have to pass it."
          confirm="Retire"
          action={retire}
          onClose={() => setRetiring(false)}
          onConfirm={(fields) =>
            retire.mutate({ ...id, case_id: entry.case_id, reason: String(fields.get("reason")) })
          }
        >
          {body}
          <Field label="Reason (optional)" name="reason" maxLength={2000} />
        </Dialog>
      )}
    </li>
  );
}
