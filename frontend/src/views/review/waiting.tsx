/** Telling an operator that something has come to wait for them. */
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { gateway } from "@/gateway/connection";
import { chatAt, componentAt, reviewAt } from "@/shell/addresses";
import { stored } from "@/state/stored";
import { notify } from "@/ui/Toasts";

export const notifyingDesktop = stored("notify-desktop", false);

const told = new Set<string>();

/** Announce a version that was just checked or flagged, if that has put it in the inbox. */
export async function announceIfWaiting(digest: string): Promise<void> {
  const entry = (await gateway.call("extension.inbox", {})).entries.find((each) => each.digest === digest);
  const tag = `${digest} ${entry?.needs}`;
  if (!entry || told.has(tag)) return;
  told.add(tag);
  const flagged = entry.needs === "attention";
  const title = `${entry.name} v${entry.version} ${flagged ? "needs attention" : "waits for review"}`;
  const href = flagged ? componentAt(entry) : reviewAt(entry);
  const showingIt = ["/review", componentAt(entry), chatAt(entry.author.session_id ?? "none")];
  if (!showingIt.some((each) => location.pathname.startsWith(each))) {
    notify({
      tone: "accent",
      title,
      detail: (
        <Link href={href} className="link">
          Open it
        </Link>
      ),
    });
  }
  if (!document.hasFocus()) notifyDesktop(title, entry.description, href, tag);
}

/** The tag makes one notification of those that several tabs raise. */
function notifyDesktop(title: string, body: string, href: string, tag: string): void {
  if (!notifyingDesktop.get() || Notification.permission !== "granted") return;
  new Notification(title, { body, tag }).onclick = () => {
    window.focus();
    navigate(href);
  };
}
