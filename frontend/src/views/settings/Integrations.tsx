import { LogIn, LogOut, Plug, Puzzle, RefreshCw } from "lucide-react";
import { useAction, useRead } from "@/gateway/queries";
import type { ServerStatus } from "@/protocol/generated";
import { count, words } from "@/text/format";
import { Badge, Tile } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Section } from "@/ui/Section";
import { Loaded, Vacancy } from "@/ui/States";
import { Switch } from "@/ui/Switch";
import type { Tone } from "@/ui/tone";

const TONES: Record<ServerStatus["state"], Tone> = {
  connected: "success",
  connecting: "accent",
  failed: "danger",
  disabled: "neutral",
};

export function McpServers() {
  return (
    <Section title="MCP servers" hint="Their tools are offered to agents beside the built-in ones.">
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
              <Vacancy>
                None yet. List them under <code className="text-xs">mcpServers</code> in the home’s mcp.json,
                and they connect without a restart.
              </Vacancy>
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
    </li>
  );
}

export function Plugins() {
  const [enable, disable] = [useAction("plugin.enable"), useAction("plugin.disable")];
  return (
    <Section title="Plugins" hint="They are trusted, and run in the server’s process.">
      <Loaded query={useRead("plugin.list", {})}>
        {({ plugins }) =>
          plugins.length ? (
            <ul className="card divide-y">
              {plugins.map(({ name, version, state, description, error }) => (
                <li key={name} className="flex items-center gap-3 px-4 py-3">
                  <Tile icon={Puzzle} />
                  <div className="min-w-0 flex-1 wrap-anywhere">
                    <p className="font-medium">
                      {name} <span className="font-normal text-muted">{version}</span>
                    </p>
                    <p className={error ? "text-danger" : "text-muted"}>{error ?? description}</p>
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
            <Vacancy>
              None is installed. Install one into the server’s Python environment, then switch it on here.
            </Vacancy>
          )
        }
      </Loaded>
    </Section>
  );
}
