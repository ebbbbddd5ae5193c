import clsx from "clsx";
import { useState } from "react";
import { Link } from "wouter";
import { useRead } from "@/gateway/queries";
import type { ExtensionRolledBack } from "@/protocol/generated";
import { type ComponentKey, componentAt } from "@/shell/addresses";

type Move = ComponentKey &
  Pick<ExtensionRolledBack, "reason" | "live_version" | "recorded_call"> &
  Partial<Pick<ExtensionRolledBack, "affected">>;

/** Why a version was rolled back, what is live instead, and the call that caused it. */
export function RollbackNotice({ move, linked = true }: { move: Move; linked?: boolean }) {
  return (
    <div className="space-y-2">
      <p>
        {move.reason} {move.live_version ? `v${move.live_version} is live again.` : "No version is live."}
      </p>
      {!!move.affected?.length && <p>This affects {move.affected.map((each) => each.name).join(", ")}.</p>}
      {move.recorded_call && <CausingCall id={move} recordedCall={move.recorded_call} />}
      {linked && (
        <Link href={componentAt(move)} className="link inline-block">
          See its versions
        </Link>
      )}
    </div>
  );
}

export function useRecordedCall({ kind, name }: ComponentKey, recordedCall: string | null) {
  const params = { kind, name, recorded_call: recordedCall };
  return useRead("extension.calls", params, { enabled: recordedCall !== null }).data?.calls[0];
}

export function CausingCall({ id, recordedCall }: { id: ComponentKey; recordedCall: string }) {
  const call = useRecordedCall(id, recordedCall);
  const [whole, setWhole] = useState(false);
  if (!call) return null;
  const part = clsx("whitespace-pre-wrap wrap-anywhere", !whole && "line-clamp-3");
  return (
    <div className="rounded-md border bg-surface px-2.5 py-1.5 font-mono text-xs">
      <p className={clsx(part, "text-ink")}>
        {call.name}({JSON.stringify(call.arguments)})
      </p>
      {call.requests.length > 0 && <p className={clsx(part, "text-soft")}>{call.requests.join("\n")}</p>}
      <p className={clsx(part, "text-danger")}>{call.result}</p>
      <button
        type="button"
        aria-expanded={whole}
        className="link mt-1 font-sans"
        onClick={() => setWhole(!whole)}
      >
        {whole ? "Show less" : "Show the whole trace"}
      </button>
    </div>
  );
}
