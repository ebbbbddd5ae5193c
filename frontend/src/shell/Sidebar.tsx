import clsx from "clsx";
import { ChevronsUpDown, Command, LogOut, ShieldAlert, ShieldCheck } from "lucide-react";
import { Link, useLocation } from "wouter";
import { signOut } from "@/gateway/connection";
import { useHello, useIsOperator } from "@/gateway/queries";
import { useStored } from "@/state/stored";
import { IconButton } from "@/ui/Button";
import { Menu, MenuChoices, MenuItem, MenuRule } from "@/ui/Menu";
import { sidebarLinks } from "./discovery";
import { SessionList } from "./SessionList";
import { THEMES, theme } from "./theme";
import type { SidebarLink } from "./view";

export function Sidebar({ openPalette }: { openPalette(): void }) {
  return (
    <nav aria-label="Main" className="flex h-full flex-col gap-2 py-2">
      <div className="flex h-12 shrink-0 items-center gap-2 pr-2.5 pl-4">
        <img src="/icon.svg" alt="" className="size-5" />
        <span className="flex-1 text-base font-semibold tracking-tight">AgentEvolver</span>
        <IconButton
          small
          icon={Command}
          label="Commands"
          title="Commands (Ctrl+K or ⌘K)"
          aria-keyshortcuts="Control+K Meta+K"
          onClick={openPalette}
        />
      </div>
      <div className="space-y-px px-2">
        <Destinations section="top" />
      </div>
      <SessionList />
      <div className="space-y-px px-2">
        <Destinations section="bottom" />
        <Account />
      </div>
    </nav>
  );
}

function Destinations({ section }: Pick<SidebarLink, "section">) {
  const isOperator = useIsOperator();
  return sidebarLinks
    .filter((link) => link.section === section && (isOperator || link.role === "user"))
    .map((link) => <Destination key={link.href} {...link} />);
}

function Destination({ href, icon: Icon, label, useWaiting = () => 0 }: SidebarLink) {
  const waiting = useWaiting();
  const [path] = useLocation();
  const current = path === href || path.startsWith(`${href}/`);
  return (
    <Link
      href={href}
      aria-current={current ? "page" : undefined}
      className={clsx(
        "flex h-8 items-center gap-2.5 rounded-md px-2.5 font-medium -outline-offset-2",
        current ? "bg-selected" : "text-soft hover:bg-hover",
      )}
    >
      <Icon className={clsx(!current && "text-muted")} />
      <span className="flex-1">{label}</span>
      {Boolean(waiting) && (
        <span className="min-w-4.5 rounded-full bg-accent-fill px-1.25 text-center text-xs text-on-fill tabular-nums">
          {waiting}
          <span className="sr-only"> waiting</span>
        </span>
      )}
    </Link>
  );
}

function Account() {
  const { user, sandbox } = useHello();
  const weak = sandbox === "process";
  const Shield = weak ? ShieldAlert : ShieldCheck;
  const trigger = (
    <button
      type="button"
      className="mt-1 flex w-full items-center gap-2.5 rounded-md px-1.5 py-1.5 text-left hover:bg-hover"
    >
      <span
        aria-hidden
        className="grid size-7 shrink-0 place-items-center rounded-full bg-selected text-xs font-semibold uppercase"
      >
        {user[0]}
      </span>
      <span className="min-w-0 flex-1">
        <span className="block truncate leading-4 font-medium">{user}</span>
        <span className={clsx("flex items-center gap-1 text-xs", weak ? "text-warning" : "text-muted")}>
          <Shield className="size-3" />
          {sandbox} sandbox
        </span>
      </span>
      <ChevronsUpDown className="size-3.5 text-muted" />
    </button>
  );
  return (
    <Menu trigger={trigger}>
      <MenuChoices value={useStored(theme)} onChange={theme.set} choices={THEMES} />
      <MenuRule />
      <MenuItem icon={LogOut} onClick={signOut}>
        Sign out
      </MenuItem>
    </Menu>
  );
}
