import { ScrollText } from "lucide-react";
import { useAction, useRead } from "@/gateway/queries";
import { compact } from "@/text/format";
import { Button } from "@/ui/Button";
import { Menu, MenuItem, MenuRule } from "@/ui/Menu";

const NEARLY_FULL_PERCENT = 70;

/** How full the model's context is, and a way to make room. */
export function ContextMeter({ sessionId, model }: { sessionId: string; model?: string }) {
  const { used_tokens: used, window_tokens: most } =
    useRead("session.context", { session_id: sessionId }).data ?? {};
  const summarise = useAction("session.compact");
  if (!used) return null;
  const percent = most ? Math.min(100, Math.ceil((100 * used) / most)) : null;
  const amount = percent === null ? `${compact(used)} tokens` : `${percent}% full`;
  const trigger = (
    <Button
      small
      variant="ghost"
      aria-label={`Context: ${amount}`}
      title="The model’s context"
      className="tabular-nums"
    >
      <svg aria-hidden viewBox="0 0 16 16" fill="none" strokeWidth="2.5" className="-rotate-90">
        <circle cx="8" cy="8" r="6.5" className="stroke-edge" />
        <circle
          cx="8"
          cy="8"
          r="6.5"
          pathLength="100"
          strokeDasharray={`${percent ?? 0} 100`}
          className={(percent ?? 0) < NEARLY_FULL_PERCENT ? "stroke-accent" : "stroke-warning"}
        />
      </svg>
      {amount}
    </Button>
  );
  return (
    <Menu trigger={trigger}>
      <p className="max-w-64 px-2 py-1.5 text-soft">
        The model’s context holds {compact(used)}
        {most ? ` of ${compact(most)}` : ""} tokens. Earlier messages are summarised before it fills.
      </p>
      <MenuRule />
      <MenuItem icon={ScrollText} onClick={() => summarise.mutate({ session_id: sessionId, model })}>
        Summarise now
      </MenuItem>
    </Menu>
  );
}
