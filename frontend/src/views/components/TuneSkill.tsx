import { Crosshair } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { useAction } from "@/gateway/queries";
import type { TunedSkill } from "@/protocol/generated";
import { reviewAt } from "@/shell/addresses";
import { Button } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Dialog } from "@/ui/Dialog";
import { TextArea } from "@/ui/Field";
import { Table } from "@/ui/Table";
import { notify } from "@/ui/Toasts";

const SORTS = [
  ["should_load", "Requests that should load it"],
  ["should_not_load", "Requests that should not"],
] as const;

const linesOf = (value: FormDataEntryValue | null) =>
  String(value ?? "")
    .split("\n")
    .filter((line) => line.trim());

export function TuneSkill({ name }: { name: string }) {
  const [open, setOpen] = useState(false);
  // Held here, so that closing the dialog does not lose a tuning that is under way.
  const tune = useAction("skill.tune", { inline: true });
  const finish = () => {
    setOpen(false);
    if (!tune.isPending) tune.reset();
  };
  return (
    <>
      <Button icon={Crosshair} onClick={() => setOpen(true)}>
        {tune.isPending ? "Tuning…" : "Tune"}
      </Button>
      {tune.data ? (
        <Outcome tuned={tune.data} onClose={finish} />
      ) : (
        (open || tune.error) && (
          <Dialog
            title={`Tune the description of ${name}`}
            description="A model tries descriptions until the skill is loaded at the right times. That takes some dozens of replies. Give one request to a line. With fewer than five of either sort, the model writes more."
            confirm="Start tuning"
            action={tune}
            onClose={finish}
            onConfirm={(fields) =>
              tune.mutate({
                name,
                should_load: linesOf(fields.get("should_load")),
                should_not_load: linesOf(fields.get("should_not_load")),
              })
            }
          >
            {SORTS.map(([field, label]) => (
              <div key={field} className="space-y-1">
                <label htmlFor={field} className="block font-medium">
                  {label} (optional)
                </label>
                <TextArea id={field} name={field} rows={3} />
              </div>
            ))}
          </Dialog>
        )
      )}
    </>
  );
}

function Outcome({ tuned, onClose }: { tuned: TunedSkill; onClose(): void }) {
  const { name, before, after, improved, proposed } = tuned;
  const [, navigate] = useLocation();
  const save = useAction("skill.describe", {
    inline: true,
    onSuccess() {
      notify({ title: `${name} has its new description` });
      onClose();
    },
  });
  const canSave = improved && tuned.source === "home";
  return (
    <Dialog
      wide
      title={improved ? "A better description was found" : "The description stays as it is"}
      description={tuned.summary}
      confirm={proposed ? `Review v${proposed.version}` : canSave ? "Save it" : undefined}
      action={save}
      onClose={onClose}
      onConfirm={() =>
        proposed
          ? navigate(reviewAt({ kind: "skill", name, digest: proposed.digest }))
          : save.mutate({ name, description: after, expected: before })
      }
    >
      {after !== before && (
        <dl className="grid grid-cols-[auto_1fr] gap-x-4 gap-y-1 wrap-anywhere">
          <dt className="text-muted">Before</dt>
          <dd>{before}</dd>
          <dt className="text-muted">After</dt>
          <dd>{after}</dd>
        </dl>
      )}
      {proposed && proposed.verdict !== "passed" && (
        <Callout tone="warning" title={`v${proposed.version} did not pass its checks`} />
      )}
      {improved && !proposed && !canSave && (
        <Callout
          tone="warning"
          title="This skill has no versions. Put the description in a copy's SKILL.md."
        />
      )}
      <Table>
        <thead>
          <tr>
            {["Held-out request", "Should", "Before", "After"].map((each) => (
              <th key={each}>{each}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {tuned.requests
            .filter((each) => each.held_out)
            .map((each) => (
              <tr key={each.request}>
                <td className="wrap-anywhere">
                  {each.request} {each.by_model && <span className="text-muted">(model-labelled)</span>}
                </td>
                <td className="whitespace-nowrap">{each.should_load ? "Load" : "Not load"}</td>
                <td>{each.right_before ? "Right" : "Wrong"}</td>
                <td>{each.right_after ? "Right" : "Wrong"}</td>
              </tr>
            ))}
        </tbody>
      </Table>
    </Dialog>
  );
}
