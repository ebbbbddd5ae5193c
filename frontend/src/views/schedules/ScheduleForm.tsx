import { type ReactNode, useState } from "react";
import { useLocation, useSearch } from "wouter";
import { useAction, useRead } from "@/gateway/queries";
import type { SavedSchedule, ScheduleInfo } from "@/protocol/generated";
import { Page } from "@/shell/Page";
import { Button, ButtonLink } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { CopyButton } from "@/ui/CopyButton";
import { Dialog } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import { Loaded } from "@/ui/States";
import { changesOf, type Draft, draftFromAddress, draftOf, paramsOf } from "./draft";
import { Limits, Results, What, When } from "./FormParts";

function Frame({ title, children }: { title: string; children: ReactNode }) {
  return (
    <Page title={title} parent={{ label: "Schedules", href: "/schedules" }}>
      {children}
    </Page>
  );
}

export function NewSchedule() {
  const search = useSearch();
  return (
    <Frame title="New schedule">
      <Form key={search} initial={draftFromAddress(window.location.search)} />
    </Frame>
  );
}

export function EditSchedule({ id }: { id: string }) {
  const query = useRead("schedule.get", { schedule_id: id });
  // The form is filled once, so it waits for a fresh answer. From then on nothing takes it away.
  const [opened, setOpened] = useState<ScheduleInfo>();
  if (!opened && query.isFetchedAfterMount && query.isSuccess) setOpened(query.data);
  return (
    <Frame title="Edit">
      <Loaded query={{ data: opened, error: opened ? null : query.error, refetch: query.refetch }}>
        {(schedule) => <Form initial={draftOf(schedule)} before={schedule} />}
      </Loaded>
    </Frame>
  );
}

function Form({ initial, before }: { initial: Draft; before?: ScheduleInfo }) {
  const [, navigate] = useLocation();
  const [draft, setDraft] = useState(initial);
  const [problem, setProblem] = useState<Error | null>(null);
  const [revealed, setRevealed] = useState<SavedSchedule | null>(null);
  const open = ({ schedule_id }: SavedSchedule) => navigate(`/schedules/${schedule_id}`);
  const onSuccess = (saved: SavedSchedule) =>
    (saved.secret || saved.delivery_secret ? setRevealed : open)(saved);
  const create = useAction("schedule.create", { inline: true, onSuccess });
  const update = useAction("schedule.update", { inline: true, onSuccess });
  const { error, isPending } = before ? update : create;
  const part = { draft, change: (changes: Partial<Draft>) => setDraft((now) => ({ ...now, ...changes })) };

  function save() {
    setProblem(null);
    try {
      if (before) update.mutate({ schedule_id: before.schedule_id, ...changesOf(draft, before) });
      else create.mutate(paramsOf(draft));
    } catch (unreadable) {
      setProblem(unreadable as Error);
    }
  }

  return (
    <form
      className="max-w-2xl space-y-7"
      onSubmit={(event) => {
        event.preventDefault();
        save();
      }}
    >
      <Field
        label="Name"
        required
        maxLength={100}
        value={draft.name}
        onChange={(event) => part.change({ name: event.target.value })}
      />
      <When {...part} />
      <What {...part} />
      <Results {...part} />
      <Limits {...part} />
      {(problem ?? error) && <Callout tone="danger" title={(problem ?? error)?.message} />}
      <div className="flex gap-2">
        <Button type="submit" variant="primary" busy={isPending}>
          {before ? "Save" : "Create"}
        </Button>
        <ButtonLink href={before ? `/schedules/${before.schedule_id}` : "/schedules"}>Cancel</ButtonLink>
      </div>
      {revealed && (
        <Dialog
          title="Copy this now"
          description="A secret is not shown again."
          onClose={() => open(revealed)}
        >
          <Copyable label="Address, on the HTTP port" text={revealed.secret && revealed.hook_path} />
          <Copyable label="The secret that its sender signs with" text={revealed.secret} />
          <Copyable label="The secret that signs deliveries" text={revealed.delivery_secret} />
        </Dialog>
      )}
    </form>
  );
}

function Copyable({ label, text }: { label: string; text: string | null }) {
  if (!text) return null;
  return (
    <div className="space-y-1.5">
      <p className="font-medium">{label}</p>
      <div className="flex items-center gap-2 rounded-md border bg-sunken py-1 pr-1 pl-3">
        <code className="min-w-0 flex-1 text-xs wrap-anywhere">{text}</code>
        <CopyButton text={text} />
      </div>
    </div>
  );
}
