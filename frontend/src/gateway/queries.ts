import {
  hashKey,
  keepPreviousData,
  type Query,
  QueryClient,
  type UseMutationOptions,
  useInfiniteQuery,
  // biome-ignore lint/style/noRestrictedImports: this is the one place that wraps it
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { createContext, use, useState } from "react";
import type { GatewayError, Params, Result } from "@/protocol/client";
import type { Hello, Method } from "@/protocol/generated";
import { notifyFailure } from "@/ui/Toasts";
import { gateway } from "./connection";

// The client already waits out a lost connection, and a gateway on loopback answers while "offline".
export const queryClient = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
});

/** How often to ask again about things that no event announces. */
export const POLL_MS = 4_000;

interface ReadOptions {
  enabled?: boolean;
  poll?: boolean;
  /** Show the last answer while the one for new parameters is on its way. */
  keep?: boolean;
}

function settings({ enabled, poll, keep }: ReadOptions) {
  return {
    enabled,
    refetchInterval: poll ? POLL_MS : undefined,
    placeholderData: keep ? keepPreviousData : undefined,
  };
}

/** Read the answer to a command that changes nothing. */
export function useRead<M extends Method>(method: M, params: Params<M>, options: ReadOptions = {}) {
  return useQuery<Result<M>, GatewayError>({
    queryKey: [method, params],
    queryFn: () => gateway.call(method, params),
    ...settings(options),
  });
}

type PagedMethod = { [M in Method]: Result<M> extends { next_cursor: string | null } ? M : never }[Method];

/** Read a command that answers a page at a time. */
export function usePages<M extends PagedMethod>(method: M, params: Params<M>, options: ReadOptions = {}) {
  return useInfiniteQuery({
    queryKey: [method, params, "pages"],
    queryFn: ({ pageParam }) => gateway.call(method, { ...params, cursor: pageParam }),
    initialPageParam: null as string | null,
    getNextPageParam: (page: Result<M>) => page.next_cursor,
    select: (data) => data.pages,
    ...settings(options),
  });
}

/** Read every page of a list that is short enough to show whole. */
export function useAllPages<M extends PagedMethod>(method: M, params: Params<M>, options: ReadOptions = {}) {
  return useQuery<Result<M>[], GatewayError>({
    queryKey: [method, params, "all"],
    async queryFn() {
      const pages: Result<M>[] = [];
      do pages.push(await gateway.call(method, { ...params, cursor: pages.at(-1)?.next_cursor }));
      while (pages.at(-1)?.next_cursor);
      return pages;
    },
    ...settings(options),
  });
}

/** Ask again for whatever is on screen from commands that begin with one of `prefixes`, or from all. */
export function refresh(...prefixes: string[]): Promise<void> {
  const predicate = ({ queryKey }: Query) =>
    !prefixes.length || prefixes.some((each) => String(queryKey[0]).startsWith(each));
  // A first read that is under way is left to finish, though its answer may be from before the change.
  for (const { queryKey, state, promise } of queryClient.getQueryCache().findAll({ predicate })) {
    if (state.data !== undefined || state.fetchStatus !== "fetching") continue;
    const askAgain = () => setTimeout(() => queryClient.invalidateQueries({ queryKey, exact: true }));
    void promise?.then(askAgain, askAgain);
  }
  return queryClient.invalidateQueries({ predicate });
}

/** Like `useMutation`, but `mutate` does nothing while the same variables are still being worked on. */
export function useOnce<Data, Failure = Error, Variables = void>(
  options: UseMutationOptions<Data, Failure, Variables>,
) {
  const { mutateAsync, ...mutation } = useMutation(options);
  // `isPending` comes a render too late to stop a second press.
  const [underWay] = useState(() => new Set<string>());
  const mutate: typeof mutation.mutate = (...given) => {
    const intent = hashKey([given[0]]);
    if (underWay.has(intent)) return;
    underWay.add(intent);
    const done = () => underWay.delete(intent);
    mutateAsync(...given).then(done, done);
  };
  return { ...mutation, mutate };
}

interface ActionOptions<M extends Method> {
  onSuccess?(result: Result<M>, params: Params<M>): void;
  /** The caller shows `error` itself, so no notice is raised. */
  inline?: boolean;
}

/** Run a command that changes something. It is pending until the screen shows the outcome. */
export function useAction<M extends Method>(method: M, { onSuccess, inline }: ActionOptions<M> = {}) {
  return useOnce<Result<M>, GatewayError, Params<M>>({
    mutationFn: (params) => gateway.call(method, params),
    onSuccess,
    onError: inline ? undefined : notifyFailure,
    // A refusal often means that something moved, so it is a reason to look again too.
    onSettled: () => refresh(),
  });
}

export const HelloContext = createContext<Hello | null>(null);

/** What the server said of itself, and of who we are. */
export function useHello(): Hello {
  const hello = use(HelloContext);
  if (!hello) throw new Error("useHello needs a HelloContext above it.");
  return hello;
}

export const useIsOperator = (): boolean => useHello().role === "operator";
