import { useEffect, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { gateway } from "@/gateway/connection";
import { refresh, useIsOperator } from "@/gateway/queries";
import type { Events, GatewayEvent } from "@/protocol/generated";
import { notify } from "@/ui/Toasts";
import { RollbackNotice } from "@/views/components/RollbackNotice";

/** Enough of the stream's end to hold a tour's current step. */
const RECENT_EVENTS = 100;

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
      if (event.type === "extension.rolled_back" && event.payload.automatic) announce(event.payload);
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

function announce(move: Events["extension.rolled_back"]): void {
  const detail = <RollbackNotice move={move} />;
  notify({
    tone: "warning",
    lasting: true,
    title: `${move.name} v${move.version} was rolled back automatically`,
    detail,
  });
}
