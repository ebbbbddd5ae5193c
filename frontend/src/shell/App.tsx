import { useEffect } from "react";
import { gateway, useStatus } from "@/gateway/connection";
import { HelloContext, refresh, useRead } from "@/gateway/queries";
import { Failure } from "@/ui/States";
import { Shell } from "./Shell";
import { SignedOutPage, SignIn } from "./SignIn";

export function App() {
  const status = useStatus();
  const refused = status === "closed" || status === "unauthorized" || status === "forbidden";
  const hello = useRead("hello", {}, { enabled: !refused });

  // Anything may have changed while the connection was down, even who the token is for.
  useEffect(() => gateway.watch(() => gateway.status === "open" && refresh()), []);

  if (refused) return <SignIn status={status} />;
  if (hello.data) {
    return (
      <HelloContext value={hello.data}>
        <Shell />
      </HelloContext>
    );
  }
  if (hello.error) return <Failure error={hello.error} retry={hello.refetch} />;
  return status === "reconnecting" ? (
    <SignedOutPage title="Waiting for the server">
      <p role="status" className="text-muted">
        It is not answering. Start it with <code className="text-ink">agentevolver serve</code>, and this page
        will connect by itself.
      </p>
    </SignedOutPage>
  ) : null;
}
