import { Flag, Undo2, WandSparkles } from "lucide-react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { useAction, useIsOperator } from "@/gateway/queries";
import { type ComponentKey, chatAt, reviewAt } from "@/shell/addresses";
import { Button } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import type { ComponentProps } from "./props";
import { CausingCall, RollbackNotice, useRecordedCall } from "./RollbackNotice";
import { SaveCall } from "./SaveCall";

/** What went wrong with a component in use, for as long as nobody has moved on from it. */
export function Alarms({ id, component: { history, flag, hidden } }: ComponentProps) {
  const isOperator = useIsOperator();
  const unflag = useAction("extension.unflag");
  const last = history.at(-1);
  return (
    <>
      {last?.action === "rolled_back" && last.automatic && (
        <Callout
          tone="warning"
          icon={Undo2}
          title={`v${last.version} was rolled back automatically`}
          action={
            <>
              <Repair id={id} recordedCall={last.recorded_call} />
              <SaveCall id={id} recordedCall={last.recorded_call} />
            </>
          }
        >
          <RollbackNotice move={{ ...id, ...last }} linked={false} />
        </Callout>
      )}
      {hidden && (
        <Callout tone="danger" title="It is hidden, so nothing reaches it">
          {hidden}
        </Callout>
      )}
      {flag && (
        <Callout
          tone="danger"
          icon={Flag}
          title={`v${flag.version} ${flag.cause === "case" ? "fails a held-out case" : "crashed"}, and is still live`}
          action={
            <>
              <Repair id={id} recordedCall={flag.recorded_call} />
              <SaveCall id={id} recordedCall={flag.recorded_call} />
              {isOperator && (
                <Button small busy={unflag.isPending} onClick={() => unflag.mutate(id)}>
                  Clear the flag
                </Button>
              )}
            </>
          }
        >
          <div className="space-y-2">
            <p>{flag.reason}</p>
            {flag.cause === "case" && isOperator && (
              <Link href={reviewAt({ ...id, digest: flag.digest })} className="link">
                Check it again to see what it answers
              </Link>
            )}
            {flag.recorded_call && <CausingCall id={id} recordedCall={flag.recorded_call} />}
          </div>
        </Callout>
      )}
    </>
  );
}

function Repair({ id, recordedCall }: { id: ComponentKey; recordedCall: string | null }) {
  const { session_id, call_id } = useRecordedCall(id, recordedCall) ?? {};
  const repair = useAction("extension.repair", { onSuccess: (task) => navigate(chatAt(task.session_id)) });
  if (!useIsOperator() || !call_id) return null;
  return (
    <Button
      small
      icon={WandSparkles}
      busy={repair.isPending}
      onClick={() => repair.mutate({ session_id, call_id })}
    >
      Have an agent fix it
    </Button>
  );
}
