import { useEffect, useState } from "react";

const PAUSE_MS = 200;

/** What was typed, as of the last pause in the typing. */
export function usePaused(typed: string): string {
  const [settled, setSettled] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => setSettled(typed), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return settled;
}
