import { BookOpen } from "lucide-react";
import { createElement, lazy } from "react";
import { route, type View } from "@/shell/view";

const Docs = lazy(() => import("./Docs"));

export default {
  routes: [route("/docs/*?", () => createElement(Docs))],
  sidebar: { href: "/docs", icon: BookOpen, label: "Docs", section: "bottom", order: 10, role: "user" },
} satisfies View;
