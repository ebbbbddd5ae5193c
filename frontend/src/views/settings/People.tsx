import { Plus, UserRound } from "lucide-react";
import { useState } from "react";
import { useRead } from "@/gateway/queries";
import type { Person } from "@/protocol/generated";
import { dollars, spent, words } from "@/text/format";
import { Badge, Tile } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { Fact, Section } from "@/ui/Section";
import { Loaded } from "@/ui/States";
import { Time } from "@/ui/Time";
import { NewTokenDialog } from "./Access";
import { isFixed } from "./changes";
import { EntryDialog, entrySchemaOf } from "./Forms";

export function People() {
  const [adding, setAdding] = useState(false);
  const [limiting, setLimiting] = useState<string | null>(null);
  const configuration = useRead("config.show", {}, { poll: true }).data;
  const limits = configuration?.settings.find((each) => each.key === "limits.users" && !isFixed(each));
  const schema = limits && entrySchemaOf(limits);
  return (
    <Section
      title="People"
      hint="Everyone with a token or a session. Days begin at midnight UTC."
      action={
        <Button icon={Plus} onClick={() => setAdding(true)}>
          Add a person
        </Button>
      }
    >
      <Loaded query={useRead("user.list", {}, { poll: true })}>
        {({ people }) => (
          <ul className="card divide-y">
            {people.map((person) => (
              <Row key={person.name} person={person} onLimit={schema && (() => setLimiting(person.name))} />
            ))}
          </ul>
        )}
      </Loaded>
      {adding && <NewTokenDialog onClose={() => setAdding(false)} />}
      {limiting && configuration && limits && schema && (
        <EntryDialog
          setting={limits}
          schema={schema}
          version={configuration.version}
          name={limiting}
          onClose={() => setLimiting(null)}
        />
      )}
    </Section>
  );
}

function Row({ person, onLimit }: { person: Person; onLimit?(): void }) {
  const { name, role, has_token, connections, last_active_at, spent_today_usd, daily_cap_usd } = person;
  const month = person.last_30_days;
  return (
    <li className="flex flex-wrap items-center gap-3 px-4 py-3">
      <Tile icon={UserRound} tone={connections ? "success" : "neutral"} />
      <div className="min-w-0 flex-1">
        <p className="flex items-center gap-2 font-medium">
          <span className="truncate">{name}</span>
          <Badge tone={role === "operator" ? "accent" : "neutral"}>{words(role)}</Badge>
        </p>
        <p className="text-xs text-muted">
          {connections > 0 && "Connected · "}
          {!has_token && "No token · "}
          {last_active_at ? (
            <>
              Last active <Time at={last_active_at} />
            </>
          ) : (
            "No session yet"
          )}
        </p>
      </div>
      <dl className="grid w-full grid-cols-2 gap-3 tabular-nums max-lg:order-last max-lg:pl-11 lg:w-80">
        <Fact label="Today">
          {dollars(spent_today_usd)}
          {daily_cap_usd !== null && <span className="text-muted"> of {dollars(daily_cap_usd)}</span>}
        </Fact>
        <Fact label="Last 30 days">
          {month.input_tokens + month.output_tokens ? spent(month) : "Nothing"}
        </Fact>
      </dl>
      <Button small aria-label={`Limits of ${name}`} disabled={!onLimit} onClick={onLimit}>
        Limits
      </Button>
    </li>
  );
}
