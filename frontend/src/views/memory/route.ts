import { Brain } from "lucide-react";
import { createElement } from "react";
import { lazy } from "@/gateway/parts";
import { route, type View } from "@/shell/view";

const Memory = lazy(() => import("./Memory"));

export default {
  routes: [route("/memory", () => createElement(Memory))],
  sidebar: { href: "/memory", icon: Brain, label: "Memory", section: "top", order: 50, role: "user" },
} satisfies View;
