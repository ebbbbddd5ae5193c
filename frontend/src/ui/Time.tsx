import { useEffect, useState } from "react";
import { ago } from "@/text/format";

const REFRESH_MS = 30_000;

/** The time in milliseconds, renewed at this interval. */
export function useNow(intervalMs: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), intervalMs);
    return () => clearInterval(timer);
  }, [intervalMs]);
  return now;
}

export function Time({ at }: { at: string }) {
  const now = useNow(REFRESH_MS);
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()} className="whitespace-nowrap">
      {ago(at, now)}
    </time>
  );
}
