import { Collapsible } from "@base-ui/react/collapsible";
import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";

interface Props {
  summary: ReactNode;
  defaultOpen?: boolean;
  className?: string;
  summaryClassName?: string;
  /** Rendered only while open. */
  children: ReactNode;
}

export function Fold({ summary, defaultOpen, className, summaryClassName, children }: Props) {
  return (
    <Collapsible.Root defaultOpen={defaultOpen} className={className}>
      <Collapsible.Trigger
        className={clsx("group/fold flex items-center gap-2 text-left -outline-offset-2", summaryClassName)}
      >
        {summary}
        <ChevronRight className="size-3.5 text-muted transition group-data-panel-open/fold:rotate-90" />
      </Collapsible.Trigger>
      <Collapsible.Panel>{children}</Collapsible.Panel>
    </Collapsible.Root>
  );
}
