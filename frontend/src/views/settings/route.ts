import { SettingsIcon } from "lucide-react";
import { createElement, lazy } from "react";
import { route, type View } from "@/shell/view";

const Settings = lazy(() => import("./Settings"));

export default {
  routes: [route("/settings/:tab?", ({ tab }) => createElement(Settings, { tab }))],
  sidebar: {
    href: "/settings",
    icon: SettingsIcon,
    label: "Settings",
    section: "bottom",
    order: 20,
    role: "operator",
  },
} satisfies View;
