import { useSyncExternalStore } from "react";
import { GatewayClient, type Status } from "@/protocol/client";
import { stored } from "@/state/stored";

/** The page's one way to the runtime. */
export const gateway = new GatewayClient(`${location.origin}/ws`);

const savedToken = stored("token", "");

// A tour's token leads to a throwaway runtime. It belongs to this tab alone, and never replaces the real one.
const TOUR_TOKEN = "agentevolver:tour";
const tourToken = sessionStorage.getItem(TOUR_TOKEN);
export const touring = tourToken !== null;

/** Connect with the token in the address, which is then taken out of it, or else with the saved one. */
export function startConnection(): void {
  const address = new URL(location.href);
  const given = address.searchParams.get("token");
  if (given !== null) {
    address.searchParams.delete("token");
    history.replaceState(null, "", address);
  }
  const token = given || savedToken.get();
  if (tourToken) {
    gateway.connect(tourToken);
    gateway.watch(() => gateway.status === "unauthorized" && leaveTour());
  } else if (token) signIn(token);
  addEventListener("online", () => gateway.retryNow());
  addEventListener("focus", () => gateway.retryNow());
}

/** The token is saved only once it has worked, so that a mistyped link signs no other tab out. */
export function signIn(token: string): void {
  gateway.connect(token);
  const stop = gateway.watch(() => {
    if (gateway.status === "open") savedToken.set(token);
    if (gateway.status !== "reconnecting") stop();
  });
}

/** Forget the token, and the drafts that were written with it. */
export function signOut(): void {
  localStorage.clear();
  leaveTour();
}

export function enterTour(token: string): void {
  sessionStorage.setItem(TOUR_TOKEN, token);
  location.assign("/");
}

export function leaveTour(): void {
  sessionStorage.removeItem(TOUR_TOKEN);
  location.assign("/");
}

export function useStatus(): Status {
  return useSyncExternalStore(gateway.watch, () => gateway.status);
}
