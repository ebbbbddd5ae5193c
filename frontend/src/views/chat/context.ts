import { useQuery } from "@tanstack/react-query";
import { createContext, use, useState } from "react";
import { readPayload } from "@/gateway/transfer";
import type { Item } from "@/state/items";

export const SessionIdContext = createContext("");

/** The model that the picker shows, unless that is the default. */
export const ModelContext = createContext<string | undefined>(undefined);

/** The items of each sub-agent. Apart from the rest, so that only sub-agents' rows follow its changes. */
export const BranchesContext = createContext<Record<string, Item[]>>({});

/** The whole payload of the event at `seq`, read only once `load` is called. */
export function useWhole<T>(seq: number | undefined) {
  const sessionId = use(SessionIdContext);
  const [wanted, setWanted] = useState(false);
  const query = useQuery({
    queryKey: ["payload", sessionId, seq],
    queryFn: () => readPayload<T>(sessionId, seq as number),
    enabled: wanted,
    staleTime: "static",
    gcTime: 0,
  });
  return { ...query, load: () => (wanted ? query.refetch() : setWanted(true)) };
}
