import { LoaderCircle } from "lucide-react";
import { gateway, useStatus } from "@/gateway/connection";

export function ConnectionBanner() {
  const lost = useStatus() === "reconnecting";
  return (
    <div role="status">
      {lost && (
        <div className="flex items-center gap-2 border-b bg-warning-tint px-4 py-2 text-warning">
          <LoaderCircle className="animate-spin" />
          <p className="flex-1">
            <span className="font-medium">Connection lost. Reconnecting…</span>{" "}
            <span className="max-sm:hidden">Tasks carry on, and what you send will wait.</span>
          </p>
          <button
            type="button"
            className="font-medium underline underline-offset-2"
            onClick={() => gateway.retryNow()}
          >
            Try now
          </button>
        </div>
      )}
    </div>
  );
}
