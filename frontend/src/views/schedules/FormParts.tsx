import { type ReactNode, useDeferredValue, useId } from "react";
import { useAllPages, useIsOperator, useRead } from "@/gateway/queries";
import { Field } from "@/ui/Field";
import { type Choice, Picker } from "@/ui/Menu";
import { Section } from "@/ui/Section";
import { Switch } from "@/ui/Switch";
import { DELIVERED, type Draft } from "./draft";
import { Moment } from "./Status";

interface Props {
  draft: Draft;
  change(changes: Partial<Draft>): void;
}

type TextName = { [Name in keyof Draft]: string extends Draft[Name] ? Name : never }[keyof Draft];

function text({ draft, change }: Props, name: TextName) {
  return {
    value: draft[name],
    onChange: (event: { target: { value: string } }) => change({ [name]: event.target.value }),
  };
}

function Pair({ children }: { children: ReactNode }) {
  return <div className="grid gap-3 sm:grid-cols-2">{children}</div>;
}

function Chosen<T>(props: { label: string; value: T; choices: Choice<T>[]; onChange(value: T): void }) {
  return (
    <div className="min-w-0 space-y-1.5">
      <p className="font-medium">{props.label}</p>
      <Picker {...props} className="w-full font-normal!" />
    </div>
  );
}

export function When(props: Props) {
  const { draft, change } = props;
  const least = useIsOperator() ? 1 : 60;
  const zone = <Field label="Time zone" required {...text(props, "timezone")} />;
  return (
    <Section title="When">
      <Chosen<Draft["timing"]>
        label="It runs"
        value={draft.timing}
        onChange={(timing) => change({ timing })}
        choices={[
          { value: "cron", label: "At set times", hint: "Such as each weekday at 8." },
          { value: "every_s", label: "At an interval" },
          { value: "at", label: "Once" },
          { value: "webhook", label: "At each webhook", hint: "When another service posts to it." },
        ]}
      />
      {draft.timing === "cron" && (
        <>
          <Pair>
            <Field
              label="Cron"
              required
              hint="Minute, hour, day, month and weekday."
              {...text(props, "cron")}
            />
            {zone}
          </Pair>
          <NextTimes cron={draft.cron.trim()} timezone={draft.timezone.trim()} />
        </>
      )}
      {draft.timing === "every_s" && (
        <Field
          label="Seconds between runs"
          type="number"
          step="any"
          required
          min={least}
          {...text(props, "every_s")}
        />
      )}
      {draft.timing === "at" && (
        <Pair>
          <Field label="Time" type="datetime-local" required {...text(props, "at")} />
          {zone}
        </Pair>
      )}
      {draft.timing === "webhook" && (
        <Field
          label="Secret"
          type="password"
          autoComplete="new-password"
          hint="Leave it empty unless the sender has a secret of its own, or you want to replace the old one."
          {...text(props, "secret")}
        />
      )}
    </Section>
  );
}

function NextTimes(typed: { cron: string; timezone: string }) {
  const [cron, timezone] = [useDeferredValue(typed.cron), useDeferredValue(typed.timezone)];
  const enabled = Boolean(cron && timezone);
  const { data, error } = useRead("schedule.preview", { cron, timezone, count: 3 }, { keep: true, enabled });
  if (!enabled || !(data || error)) return null;
  return (
    <div role="status" className="rounded-lg border bg-sunken px-3 py-2 wrap-anywhere">
      <p>{error ? error.message : data?.when}</p>
      {data && !error && (
        <p className="flex flex-wrap gap-x-4 text-xs text-muted">
          Next, by your clock:
          {data.times.map((at) => (
            <Moment key={at} at={at} />
          ))}
        </p>
      )}
    </div>
  );
}

export function What(props: Props) {
  const { draft, change } = props;
  const isTool = draft.work === "tool";
  const names = useId();
  const known = useAllPages("capability.list", { kind: isTool ? "tool" : "agent" });
  return (
    <Section title="What">
      <Chosen<Draft["work"]>
        label="The work is done by"
        value={draft.work}
        onChange={(work) => change({ work })}
        choices={[
          { value: "content", label: "An agent", hint: "It is given your request each time." },
          { value: "tool", label: "A tool", hint: "No model is asked, so it costs no tokens." },
        ]}
      />
      <datalist id={names}>
        {known.data
          ?.flatMap((page) => page.capabilities)
          .map(({ name }) => (
            <option key={name} value={name} />
          ))}
      </datalist>
      {isTool ? (
        <>
          <Field label="Tool" required list={names} {...text(props, "tool")} />
          <Field
            label="Arguments"
            multiline
            className="font-mono text-xs"
            hint="As JSON."
            {...text(props, "arguments")}
          />
          {draft.timing === "webhook" && (
            <Pair>
              <Field
                label="The argument that gets the body"
                placeholder="body"
                {...text(props, "body_argument")}
              />
              <Chosen<Draft["body_as"]>
                label="It gets it as"
                value={draft.body_as}
                onChange={(body_as) => change({ body_as })}
                choices={[
                  { value: "text", label: "Text" },
                  { value: "json", label: "Parsed JSON" },
                  { value: "file", label: "The path of a file" },
                ]}
              />
            </Pair>
          )}
          <div className="flex items-center gap-3">
            <Switch
              label="Repair it if it crashes"
              checked={draft.repair}
              onChange={(repair) => change({ repair })}
            />
            <p>
              Repair it if it crashes <span className="text-muted">· an agent proposes a fix for review</span>
            </p>
          </div>
        </>
      ) : (
        <>
          <Field label="Request" multiline required {...text(props, "content")} />
          <Pair>
            <Field label="Agent" placeholder="default" list={names} {...text(props, "agent")} />
            <Field label="Model" placeholder="The default, or provider:model" {...text(props, "model")} />
          </Pair>
        </>
      )}
    </Section>
  );
}

export function Results(props: Props) {
  const { draft, change } = props;
  return (
    <Section title="Delivery">
      <Field
        label="Deliver to"
        hint="A chat such as telegram:42 or email:kim@example.com, or an https address. Without one, results stay here."
        {...text(props, "deliver_to")}
      />
      {draft.deliver_to.trim() && (
        <Pair>
          <Chosen
            label="What is sent"
            value={draft.deliver_when}
            onChange={(deliver_when) => change({ deliver_when })}
            choices={Object.entries(DELIVERED).map(([value, label]) => ({
              value: value as Draft["deliver_when"],
              label,
            }))}
          />
          <Field label="Files to send too" placeholder="report.pdf, totals.csv" {...text(props, "files")} />
        </Pair>
      )}
    </Section>
  );
}

export function Limits(props: Props) {
  const { draft, change } = props;
  const { place } = draft;
  const offered = useRead("workspace.list", {}).data?.workspaces ?? [];
  const places = [
    { place: {}, label: "A folder of its own" },
    ...offered.map(({ name }) => ({ place: { workspace_name: name }, label: name })),
    ...(place.session_id ? [{ place, label: "That of a conversation" }] : []),
    ...(useIsOperator()
      ? [{ place: { workspace: place.workspace ?? "" }, label: "A folder on the server" }]
      : []),
  ];
  return (
    <Section title="Place and limits">
      <Pair>
        <Chosen
          label="Workspace"
          value={JSON.stringify(place)}
          onChange={(chosen) => change({ place: JSON.parse(chosen) })}
          choices={places.map((each) => ({ value: JSON.stringify(each.place), label: each.label }))}
        />
        <Chosen
          label="Mode"
          value={draft.mode ?? ""}
          onChange={(mode) => change({ mode: (mode || null) as Draft["mode"] })}
          choices={[
            { value: "", label: "The server’s default" },
            { value: "auto", label: "Auto", hint: "Asks only to go beyond the sandbox." },
            { value: "ask", label: "Ask", hint: "Waits for you before each change." },
            { value: "plan", label: "Plan", hint: "Only reads." },
          ]}
        />
      </Pair>
      {typeof place.workspace === "string" && (
        <Field
          label="Folder"
          required
          hint="Its whole path, on the server’s machine."
          value={place.workspace}
          onChange={(event) => change({ place: { workspace: event.target.value } })}
        />
      )}
      <Pair>
        <Field
          label="Most US dollars a run"
          type="number"
          step="any"
          min={0}
          {...text(props, "max_cost_usd")}
        />
        <Field label="Most seconds a run" type="number" step="any" min={0} {...text(props, "max_time_s")} />
      </Pair>
      <Field
        label="Allowed hosts"
        placeholder="api.example.com, *.example.org"
        hint="A run reaches these without asking."
        {...text(props, "allow_hosts")}
      />
    </Section>
  );
}
