import { useEffect, useRef } from "react";
import { useLocation } from "wouter";
import { useAction } from "@/gateway/queries";
import { Page } from "@/shell/Page";
import { ButtonLink } from "@/ui/Button";
import { Callout } from "@/ui/Callout";

const INTEGRATIONS = "/settings/integrations";

/** Where the browser comes back to once a person has signed in to an MCP server. */
export default function McpLogin() {
  const [, navigate] = useLocation();
  const { mutate, error } = useAction("mcp.login.finish", {
    inline: true,
    // Replacing the address keeps its code out of the history.
    onSuccess: () => navigate(INTEGRATIONS, { replace: true }),
  });
  const sent = useRef(false);
  useEffect(() => {
    if (!sent.current) mutate({ callback_url: location.href });
    sent.current = true;
  }, [mutate]);

  return (
    <Page title="Signing in">
      {error ? (
        <>
          <Callout tone="danger" title="You are not signed in to the MCP server">
            {error.message}
          </Callout>
          <ButtonLink href={INTEGRATIONS} className="self-start">
            Back to Integrations
          </ButtonLink>
        </>
      ) : (
        <p role="status" className="text-muted">
          Connecting to the MCP server…
        </p>
      )}
    </Page>
  );
}
