import { Bell, BellOff } from "lucide-react";
import { useStored } from "@/state/stored";
import { Button } from "@/ui/Button";
import { Tabs } from "@/ui/Tabs";
import { notify } from "@/ui/Toasts";
import { notifyingDesktop } from "./waiting";

export function InboxTabs({ closed = false }: { closed?: boolean }) {
  const tabs = [
    { href: "/review", label: "Open", current: !closed },
    { href: "/review/closed", label: "Closed", current: closed },
  ];
  return (
    <div className="relative -mt-3">
      <Tabs label="Parts of the inbox" tabs={tabs} />
      {"Notification" in window && <DesktopSwitch />}
    </div>
  );
}

function DesktopSwitch() {
  const on = useStored(notifyingDesktop);
  async function turnOn() {
    if ((await Notification.requestPermission()) === "granted") notifyingDesktop.set(true);
    else notify({ tone: "warning", title: "The browser blocks notifications from this site" });
  }
  return (
    <Button
      small
      variant="ghost"
      className="absolute top-1.5 right-0"
      icon={on ? BellOff : Bell}
      onClick={on ? () => notifyingDesktop.set(false) : turnOn}
    >
      {on ? "Stop notifying me" : "Notify me"}
    </Button>
  );
}
