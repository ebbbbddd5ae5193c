import { SettingsIcon } from "lucide-react";
import { createElement } from "react";
import { lazy } from "@/gateway/parts";
import { route, type View } from "@/shell/view";

const Settings = lazy(() => import("./Settings"));
const McpLogin = lazy(() => import("./McpLogin"));

export default {
  routes: [
    route("/settings/:tab?", ({ tab }) => createElement(Settings, { tab })),
    route("/oauth/:issuer/callback", () => createElement(McpLogin)),
  ],
  sidebar: {
    href: "/settings",
    icon: SettingsIcon,
    label: "Settings",
    section: "bottom",
    order: 20,
    role: "operator",
  },
} satisfies View;
