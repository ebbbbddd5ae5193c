import { KeyRound, Plus, UserRound } from "lucide-react";
import { useState } from "react";
import { useAction, useRead } from "@/gateway/queries";
import type { NewToken } from "@/protocol/generated";
import { count, words } from "@/text/format";
import { Badge, Tile } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { CopyButton } from "@/ui/CopyButton";
import { Dialog } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import { Picker } from "@/ui/Menu";
import { Section } from "@/ui/Section";
import { EmptySection, Loaded } from "@/ui/States";
import { Time } from "@/ui/Time";

export function Tokens() {
  const [creating, setCreating] = useState(false);
  const confirm = useAction("token.confirm");
  return (
    <Section
      title="Tokens"
      hint="One for each person, so that you can tell them apart and revoke one."
      action={
        <Button icon={Plus} onClick={() => setCreating(true)}>
          New token
        </Button>
      }
    >
      <Loaded query={useRead("token.list", {}, { poll: true })}>
        {({ tokens }) =>
          tokens.length ? (
            <ul className="card divide-y">
              {tokens.map(({ name, role, created_at, connections, held }) => (
                <li key={name} className="flex items-center gap-3 px-4 py-3">
                  <Tile icon={UserRound} />
                  <div className="min-w-0 flex-1">
                    <p className="flex items-center gap-2 font-medium">
                      <span className="truncate">{name}</span>
                      <Badge tone={role === "operator" ? "accent" : "neutral"}>{words(role)}</Badge>
                      {held && <Badge tone="warning">On hold since a restore</Badge>}
                    </p>
                    <p className="text-xs text-muted">
                      Made <Time at={created_at} /> · {count(connections, "connection")}
                    </p>
                  </div>
                  {held && (
                    <Button small aria-label={`Confirm ${name}`} onClick={() => confirm.mutate({ name })}>
                      Confirm
                    </Button>
                  )}
                  <Removal
                    method="token.revoke"
                    verb="Revoke"
                    name={name}
                    consequence="Their connections close, and their tasks and background jobs end. Their sessions and memory remain."
                  />
                </li>
              ))}
            </ul>
          ) : (
            <EmptySection>
              Only the server’s own token exists. Make another to let someone else in.
            </EmptySection>
          )
        }
      </Loaded>
      {creating && <NewTokenDialog onClose={() => setCreating(false)} />}
    </Section>
  );
}

export function NewTokenDialog({ onClose }: { onClose(): void }) {
  const [role, setRole] = useState<NewToken["role"]>("user");
  const [used, setUsed] = useState<{ name: string; warning: string }>();
  const create = useAction("token.create", { inline: true });
  if (create.data) {
    return (
      <Dialog
        title={`The token for ${create.data.name}`}
        description="Copy it now. It is shown only this once."
        onClose={onClose}
      >
        <div className="flex items-center gap-2 rounded-lg border bg-sunken p-1.5 pl-3">
          <code className="flex-1 text-xs wrap-anywhere select-all">{create.data.token}</code>
          <CopyButton text={create.data.token} label="Copy the token" />
        </div>
      </Dialog>
    );
  }
  if (used) {
    return (
      <Dialog
        // A dialog of its own, so that the key that pressed Create cannot also say yes.
        key="used"
        danger
        title={`Is this the same ${used.name}?`}
        description={`${used.warning} For someone else, choose another name.`}
        confirm="Yes, pass them on"
        action={create}
        onClose={() => {
          setUsed(undefined);
          create.reset();
        }}
        onConfirm={() => create.mutate({ name: used.name, role, inherit: true })}
      />
    );
  }
  function ask(name: string) {
    create.mutate(
      { name, role, inherit: false },
      {
        onError({ details, message }) {
          if (!details.inherits) return;
          setUsed({ name, warning: message });
          create.reset();
        },
      },
    );
  }
  return (
    <Dialog
      title="New token"
      confirm="Create"
      action={create}
      onClose={onClose}
      onConfirm={(fields) => ask(String(fields.get("name")))}
    >
      <Field label="Name" name="name" required maxLength={64} hint="Letters, digits and . _ @ -" />
      <div className="space-y-1.5">
        <p className="font-medium">Role</p>
        <Picker<NewToken["role"]>
          label="Role"
          className="w-full font-normal!"
          value={role}
          onChange={setRole}
          choices={[
            { value: "user", label: "User", hint: "Sees only their own sessions." },
            { value: "operator", label: "Operator", hint: "Also promotes, grants and configures." },
          ]}
        />
      </div>
    </Dialog>
  );
}

export function Secrets() {
  const [adding, setAdding] = useState(false);
  return (
    <Section
      title="Secrets"
      hint="Keys for providers, and for tools that you grant them to."
      action={
        <Button icon={Plus} onClick={() => setAdding(true)}>
          Add a secret
        </Button>
      }
    >
      <Loaded query={useRead("secret.list", {}, { poll: true })}>
        {({ secrets }) =>
          secrets.length ? (
            <ul className="card divide-y">
              {secrets.map(({ name, overridden }) => (
                <li key={name} className="flex items-center gap-3 px-4 py-2.5">
                  <KeyRound className="text-muted" />
                  <code className="flex-1 truncate text-xs">{name}</code>
                  {overridden && <Badge tone="warning">Hidden by a variable</Badge>}
                  <Removal
                    method="secret.delete"
                    verb="Delete"
                    name={name}
                    consequence="Whatever needs it will fail until it is saved again."
                  />
                </li>
              ))}
            </ul>
          ) : (
            <EmptySection>None is saved. Add one when a tool asks for it by name.</EmptySection>
          )
        }
      </Loaded>
      {adding && <SecretDialog onClose={() => setAdding(false)} />}
    </Section>
  );
}

function SecretDialog({ onClose }: { onClose(): void }) {
  const save = useAction("secret.set", { inline: true, onSuccess: onClose });
  const replace = useAction("secret.set", { inline: true, onSuccess: onClose });
  const taken = save.error?.code === "conflict" ? save.variables : undefined;
  return (
    <Dialog
      title="Add a secret"
      description="Its value is never shown again."
      confirm="Save"
      action={taken ? undefined : save}
      onClose={onClose}
      onConfirm={(fields) =>
        save.mutate({ name: String(fields.get("name")), value: String(fields.get("value")), replace: false })
      }
    >
      <Field label="Name" name="name" required placeholder="TRACKER_API_KEY" />
      <Field label="Value" name="value" type="password" autoComplete="new-password" required />
      {taken && (
        <Dialog
          danger
          title={`Replace ${taken.name}?`}
          description="A secret of this name is already saved, and its value cannot be brought back."
          confirm="Replace"
          action={replace}
          onClose={() => save.reset()}
          onConfirm={() => replace.mutate({ ...taken, replace: true })}
        />
      )}
    </Dialog>
  );
}

interface RemovalProps {
  method: "token.revoke" | "secret.delete";
  verb: string;
  name: string;
  consequence: string;
}

function Removal({ method, verb, name, consequence }: RemovalProps) {
  const [asking, setAsking] = useState(false);
  const remove = useAction(method, { inline: true, onSuccess: () => setAsking(false) });
  return (
    <>
      <Button small aria-label={`${verb} ${name}`} onClick={() => setAsking(true)}>
        {verb}
      </Button>
      {asking && (
        <Dialog
          danger
          title={`${verb} ${name}?`}
          description={consequence}
          confirm={verb}
          action={remove}
          onClose={() => setAsking(false)}
          onConfirm={() => remove.mutate({ name })}
        />
      )}
    </>
  );
}
