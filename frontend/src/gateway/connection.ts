import { useSyncExternalStore } from "react";
import { GatewayClient, type Status } from "@/protocol/client";
import { forgetAllBut, stopStoring, stored } from "@/state/stored";

/** The page's one way to the runtime. */
export const gateway = new GatewayClient(`${location.origin}/ws`);

const savedToken = stored("token", "");

// A tour's token leads to a throwaway runtime. It belongs to this tab alone, and never replaces the real one.
const TOUR_TOKEN = "agentevolver:tour";
const tourToken = sessionStorage.getItem(TOUR_TOKEN);
export const touring = tourToken !== null;

const REVOKED = "agentevolver:revoked";
/** Whether this page took the place of one whose token was revoked. */
export const revoked = sessionStorage.getItem(REVOKED) !== null;
sessionStorage.removeItem(REVOKED);

/** The token that was last offered to the server, and the one whose holder's data this page has. */
let tried = "";
let owner = "";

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
    owner = savedToken.get();
    gateway.connect(tourToken);
    gateway.watch(() => gateway.status === "unauthorized" && leaveTour());
  } else {
    gateway.watch(followStatus);
    if (token) signIn(token);
  }
  // Another tab has signed out, or signed in as someone else.
  savedToken.watch(() => owner && savedToken.get() !== owner && reloadAtHome());
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  addEventListener("online", () => gateway.retryNow());
  addEventListener("focus", () => gateway.retryNow());
}

export function signIn(token: string): void {
  tried = token;
  gateway.connect(token);
}

/** Forget the token and all that was written with it, in every tab. */
export function signOut(): void {
  owner = "";
  forgetUser();
  reloadAtHome();
}

function followStatus(): void {
  if (gateway.status === "open" && !owner) {
    // It is saved only once it has worked, so that a mistyped link signs no other tab out.
    if (savedToken.get() !== tried) forgetAllBut("theme", "token");
    savedToken.set(tried);
    owner = tried;
  } else if (gateway.status === "unauthorized") {
    const wasIn = Boolean(owner);
    owner = "";
    if (savedToken.get() === tried) forgetUser();
    if (wasIn) {
      sessionStorage.setItem(REVOKED, "yes");
      reloadAtHome();
    }
  }
}

function forgetUser(): void {
  forgetAllBut("theme");
}

/** A new page has none of this one's cached answers, or commands that wait to be sent. */
function reloadAtHome(): void {
  stopStoring();
  sessionStorage.removeItem(TOUR_TOKEN);
  location.replace("/");
}

export function enterTour(token: string): void {
  sessionStorage.setItem(TOUR_TOKEN, token);
  location.assign("/");
}

export function leaveTour(path = "/"): void {
  sessionStorage.removeItem(TOUR_TOKEN);
  location.assign(path);
}

export function useStatus(): Status {
  return useSyncExternalStore(gateway.watch, () => gateway.status);
}
