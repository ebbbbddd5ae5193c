import { useEffect, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { gateway } from "@/gateway/connection";
import { refresh, useIsOperator } from "@/gateway/queries";
import type { Events, GatewayEvent } from "@/protocol/generated";
import { isAutomaticRollback, missedRollbacks, type Rollback } from "@/state/rollbacks";
import { stored } from "@/state/stored";
import { notify } from "@/ui/Toasts";
import { RollbackNotice } from "@/views/components/RollbackNotice";

/** How far back to look for a tour's current step, and for rollbacks that nobody here was told of. */
const RECENT_EVENTS = 300;

const lastAnnounced = stored("last-announced", "");

/** Keep an operator's views current and raise their notices. Returns the step, if this is a tour. */
export function useRuntimeStream(): Events["demo.stepped"] | null {
  const isOperator = useIsOperator();
  const [step, setStep] = useState<Events["demo.stepped"] | null>(null);

  useEffect(() => {
    if (!isOperator) return;
    let unsubscribe: (() => void) | undefined;
    let stopped = false;

    function onEvent(event: GatewayEvent) {
      if (event.type.startsWith("extension.")) void refresh("extension.", "capability.", "tool.");
      if (/^(extension|suggestion)\./.test(event.type)) void refresh("suggestion.");
      if (isAutomaticRollback(event)) announce(event);
      if (event.type === "extension.verified" || event.type === "extension.flagged") {
        const { digest } = event.payload;
        // The count in the sidebar says it too, so a notice that cannot be raised is no loss.
        import("@/views/review/waiting").then((part) => part.announceIfWaiting(digest)).catch(() => {});
      }
      if (event.type === "demo.stepped") {
        setStep(event.payload);
        void refresh("session.");
        navigate(event.payload.path);
      }
    }

    async function follow() {
      const params = { session_id: null, before_seq: Number.MAX_SAFE_INTEGER, limit: RECENT_EVENTS };
      const events = (await gateway.call("session.events", params)).events as unknown as GatewayEvent[];
      if (stopped) return;
      for (const event of missedRollbacks(events, lastAnnounced.get())) announce(event);
      const current = events.findLast((event) => event.type === "demo.stepped");
      if (current && location.pathname === "/") onEvent(current);
      else if (current) setStep(current.payload);
      unsubscribe = gateway.subscribe(null, events.at(-1)?.seq_no ?? 0, {
        onEvent,
        onEnd: (error) => error.code === "invalid_request" && follow(),
      });
    }

    follow().catch((error) =>
      notify({ tone: "warning", title: "Live updates are off", detail: error.message }),
    );
    return () => {
      stopped = true;
      unsubscribe?.();
    };
  }, [isOperator]);

  return step;
}

function announce({ payload: move, timestamp }: Rollback): void {
  lastAnnounced.set(timestamp);
  const detail = <RollbackNotice move={move} />;
  notify({
    tone: "warning",
    lasting: true,
    title: `${move.name} v${move.version} was rolled back automatically`,
    detail,
  });
}
