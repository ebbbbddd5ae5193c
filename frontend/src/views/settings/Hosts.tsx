import { Globe, Plus } from "lucide-react";
import { useState } from "react";
import { useAction, useRead } from "@/gateway/queries";
import type { AllowedHost } from "@/protocol/generated";
import { Badge } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import { Section } from "@/ui/Section";
import { EmptySection, Loaded } from "@/ui/States";

export function Hosts() {
  const [adding, setAdding] = useState(false);
  const allow = useAction("network.allow", { inline: true, onSuccess: () => setAdding(false) });
  return (
    <Section
      title="Hosts"
      hint="Commands reach these without asking."
      action={
        <Button icon={Plus} onClick={() => setAdding(true)}>
          Allow a host
        </Button>
      }
    >
      <Loaded query={useRead("network.list", {}, { poll: true })}>
        {({ hosts }) =>
          hosts.length ? (
            <ul className="card divide-y">
              {hosts.map((each) => (
                <Row key={`${each.host} ${each.user}`} {...each} />
              ))}
            </ul>
          ) : (
            <EmptySection>None is allowed, so a command asks for each host that it reaches.</EmptySection>
          )
        }
      </Loaded>
      {adding && (
        <Dialog
          title="Allow a host"
          description="Commands in all your sessions can then send it anything in their workspace."
          confirm="Allow"
          action={allow}
          onClose={() => setAdding(false)}
          onConfirm={(fields) => allow.mutate({ hosts: [String(fields.get("host")).trim()] })}
        >
          <Field label="Host" name="host" required placeholder="pypi.org or *.npmjs.org" />
        </Dialog>
      )}
    </Section>
  );
}

function Row({ host, user }: AllowedHost) {
  const withdraw = useAction("network.withdraw");
  return (
    <li className="flex items-center gap-3 px-4 py-2.5">
      <Globe className="text-muted" />
      <div className="min-w-0 flex-1">
        <code className="text-xs wrap-anywhere">{host}</code>
        <p className="truncate text-xs text-muted">For {user ?? "everyone"}</p>
      </div>
      {user ? (
        <Button
          small
          aria-label={`Withdraw ${host} from ${user}`}
          disabled={withdraw.isPending}
          onClick={() => withdraw.mutate({ hosts: [host], user })}
        >
          Withdraw
        </Button>
      ) : (
        <Badge tone="neutral">In the configuration</Badge>
      )}
    </li>
  );
}
