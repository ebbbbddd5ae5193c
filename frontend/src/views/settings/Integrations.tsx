import { Ellipsis, LogIn, LogOut, Pencil, Plug, Plus, Puzzle, RefreshCw, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { useAction, useRead } from "@/gateway/queries";
import type { ServerStatus } from "@/protocol/generated";
import { componentAt } from "@/shell/addresses";
import { count, words } from "@/text/format";
import { Badge, Tile } from "@/ui/Badge";
import { Button, IconButton } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Dialog } from "@/ui/Dialog";
import { Fold } from "@/ui/Fold";
import { Menu, MenuItem } from "@/ui/Menu";
import { Section } from "@/ui/Section";
import { EmptySection, Loaded } from "@/ui/States";
import { Switch } from "@/ui/Switch";
import type { Tone } from "@/ui/tone";
import { useEntries } from "../components/listings";
import { PluginHistory } from "./ConfigurationHistory";
import type { Entry } from "./entry";
import { McpForm } from "./McpForm";

const TONES: Record<ServerStatus["state"], Tone> = {
  connected: "success",
  connecting: "accent",
  failed: "danger",
  disabled: "neutral",
};

export function McpServers() {
  const [adding, setAdding] = useState(false);
  return (
    <Section
      title="MCP servers"
      hint="Their tools are offered to agents beside the built-in ones."
      action={
        <Button icon={Plus} onClick={() => setAdding(true)}>
          Add a server
        </Button>
      }
    >
      {adding && <McpForm onClose={() => setAdding(false)} />}
      <Loaded query={useRead("mcp.list", {}, { poll: true })}>
        {({ servers, problem }) => (
          <>
            {problem && (
              <Callout tone="danger" title="mcp.json could not be read">
                {problem}
              </Callout>
            )}
            {servers.length ? (
              <ul className="card divide-y">
                {servers.map((server) => (
                  <Server key={server.name} server={server} />
                ))}
              </ul>
            ) : (
              <EmptySection>
                None yet. Add one here or in the home’s mcp.json, and it connects without a restart.
              </EmptySection>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}

function Server({
  server: { name, state, login, transport, tools, agents, error, warnings },
}: {
  server: ServerStatus;
}) {
  const reconnect = useAction("mcp.reconnect");
  const signIn = useAction("mcp.login", { onSuccess: ({ url }) => location.assign(url) });
  const signOut = useAction("mcp.logout");
  const [editing, setEditing] = useState<Entry | null>(null);
  const [removing, setRemoving] = useState(false);
  const edit = useAction("mcp.get", { onSuccess: ({ entry }) => setEditing(entry) });
  const remove = useAction("mcp.remove", { inline: true });
  const needsLogin = login === "needed";
  return (
    <li className="flex flex-wrap items-start gap-3 px-4 py-3">
      <Tile icon={Plug} />
      <div className="min-w-0 flex-1 basis-48 wrap-anywhere">
        <p className="flex items-center gap-2 font-medium">
          {name}
          <Badge tone={needsLogin ? "warning" : TONES[state]}>
            {words(needsLogin ? "needs signing in" : state)}
          </Badge>
        </p>
        <p className="text-muted">
          {[transport, count(tools.length, "tool"), agents && `only for ${agents.join(", ")}`]
            .filter(Boolean)
            .join(" · ")}
        </p>
        {error && !needsLogin && <p className="text-danger">{error}</p>}
        {warnings.map((warning) => (
          <p key={warning} className="text-warning">
            {warning}
          </p>
        ))}
        {tools.length > 0 && (
          <Fold summary="Its tools" summaryClassName="mt-1 gap-1! rounded-xs text-muted hover:text-ink">
            <Tools names={tools} />
          </Fold>
        )}
      </div>
      {needsLogin && (
        <Button
          small
          variant="primary"
          icon={LogIn}
          busy={signIn.isPending}
          onClick={() => signIn.mutate({ name, origin: location.origin })}
        >
          Sign in
        </Button>
      )}
      {login === "done" && (
        <Button small icon={LogOut} busy={signOut.isPending} onClick={() => signOut.mutate({ name })}>
          Sign out
        </Button>
      )}
      {state !== "disabled" && (
        <Button small icon={RefreshCw} busy={reconnect.isPending} onClick={() => reconnect.mutate({ name })}>
          Reconnect
        </Button>
      )}
      <Menu trigger={<IconButton small icon={Ellipsis} label={`More for ${name}`} />}>
        <MenuItem icon={Pencil} onClick={() => edit.mutate({ name })}>
          Edit
        </MenuItem>
        <MenuItem danger icon={Trash2} onClick={() => setRemoving(true)}>
          Remove
        </MenuItem>
      </Menu>
      {editing && <McpForm saved={{ name, entry: editing }} onClose={() => setEditing(null)} />}
      {removing && (
        <Dialog
          danger
          title={`Remove ${name}?`}
          description="Its entry leaves mcp.json, and agents lose its tools."
          confirm="Remove"
          action={remove}
          onClose={() => setRemoving(false)}
          onConfirm={() => remove.mutate({ name })}
        />
      )}
    </li>
  );
}

function Tools({ names }: { names: string[] }) {
  const described = new Map(useEntries().data?.map((each) => [each.name, each.description]));
  return (
    <ul className="mt-2 space-y-2 border-l pl-3">
      {names.map((name) => (
        <li key={name}>
          <Link href={componentAt({ kind: "tool", name })} className="link">
            {name}
          </Link>
          <p className="line-clamp-2 text-muted">{described.get(name)}</p>
        </li>
      ))}
    </ul>
  );
}

export function Plugins() {
  const [enable, disable] = [useAction("plugin.enable"), useAction("plugin.disable")];
  return (
    <Section title="Plugins" hint="They are trusted, and run in the server’s process.">
      <Loaded query={useRead("plugin.list", {}, { poll: true })}>
        {({ plugins }) =>
          plugins.length ? (
            <ul className="card divide-y">
              {plugins.map(({ name, version, state, description, error }) => (
                <li key={name} className="flex items-start gap-3 px-4 py-3">
                  <Tile icon={Puzzle} />
                  <div className="min-w-0 flex-1 wrap-anywhere">
                    <p className="font-medium">
                      {name} <span className="font-normal text-muted">{version}</span>
                    </p>
                    <p className={error ? "text-danger" : "text-muted"}>{error ?? description}</p>
                    <Fold
                      summary="History of its settings"
                      summaryClassName="mt-1 gap-1! rounded-xs text-muted hover:text-ink"
                    >
                      <div className="mt-2 space-y-3">
                        <PluginHistory name={name} />
                      </div>
                    </Fold>
                  </div>
                  <Switch
                    label={name}
                    checked={state === "on"}
                    onChange={(on) => (on ? enable : disable).mutate({ name })}
                  />
                </li>
              ))}
            </ul>
          ) : (
            <EmptySection>
              None is installed. Install one into the server’s Python environment, then switch it on here.
            </EmptySection>
          )
        }
      </Loaded>
    </Section>
  );
}
