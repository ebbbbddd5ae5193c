import { ArrowRight } from "lucide-react";
import { leaveTour, touring } from "@/gateway/connection";
import { useAction } from "@/gateway/queries";
import type { Events } from "@/protocol/generated";
import { Button } from "@/ui/Button";

export function TourBanner({ step }: { step: Events["demo.stepped"] }) {
  const next = useAction("demo.next");
  return (
    <section
      aria-label="Tour"
      className="flex flex-wrap items-center gap-x-4 gap-y-2 border-b bg-accent-tint px-4 py-3"
    >
      <div aria-live="polite" className="flex-1 basis-72">
        <p className="font-semibold">
          <span className="mr-2 font-medium text-accent tabular-nums">
            Tour {step.step}/{step.steps}
          </span>
          {step.title}
        </p>
        <p className="text-soft">{step.text}</p>
        {!touring && step.step === step.steps && (
          <p className="text-soft">
            Stop this tour in its terminal, and run <code className="text-ink">{step.command}</code>
          </p>
        )}
      </div>
      <div className="flex gap-2">
        {touring && <Button onClick={() => leaveTour()}>Leave the tour</Button>}
        {step.step < step.steps && (
          <Button variant="primary" icon={ArrowRight} onClick={() => next.mutate({})}>
            Next
          </Button>
        )}
        {touring && step.step === step.steps && (
          <Button variant="primary" icon={ArrowRight} onClick={() => leaveTour("/settings")}>
            Set up a model
          </Button>
        )}
      </div>
    </section>
  );
}
