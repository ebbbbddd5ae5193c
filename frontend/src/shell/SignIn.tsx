import type { ReactNode } from "react";
import { revoked, signIn } from "@/gateway/connection";
import type { Status } from "@/protocol/client";
import { Button } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Field } from "@/ui/Field";

/** The frame of a page that is shown before there is a connection. */
export function SignedOutPage({ title, children }: { title: string; children: ReactNode }) {
  return (
    <main className="grid h-full place-items-center overflow-y-auto p-4">
      <div className="card w-full max-w-sm space-y-4 rounded-xl p-7 shadow-control">
        <img src="/icon.svg" alt="" className="size-9" />
        <h1 className="text-xl font-semibold">{title}</h1>
        {children}
      </div>
    </main>
  );
}

/** People paste the whole link that the server printed. */
function tokenIn(pasted: string): string {
  return new URLSearchParams(/\?([^#\s]*)/.exec(pasted)?.[1]).get("token") ?? pasted;
}

export function SignIn({ status }: { status: Status }) {
  return (
    <SignedOutPage title="Sign in to AgentEvolver">
      {(status === "unauthorized" || (revoked && status === "closed")) && (
        <Callout tone="danger" title="That token was not accepted">
          It is wrong, or it has been revoked.
        </Callout>
      )}
      {status === "forbidden" && (
        <Callout tone="danger" title="The server does not admit this address">
          Start it with <code>--allow-origin {location.origin}</code>
        </Callout>
      )}
      <form className="space-y-4" action={(fields) => signIn(tokenIn(String(fields.get("token")).trim()))}>
        <Field
          label="Token"
          name="token"
          type="password"
          required
          autoFocus
          hint="Paste the link that the server printed when it started, or a token from your operator."
        />
        <Button type="submit" variant="primary" className="w-full">
          Sign in
        </Button>
      </form>
    </SignedOutPage>
  );
}
