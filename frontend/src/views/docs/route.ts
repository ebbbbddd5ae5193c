import { BookOpen } from "lucide-react";
import { createElement } from "react";
import { lazy } from "@/gateway/parts";
import { route, type View } from "@/shell/view";

const Docs = lazy(() => import("./Docs"));

export default {
  routes: [route("/docs/*?", () => createElement(Docs))],
  sidebar: { href: "/docs", icon: BookOpen, label: "Docs", section: "bottom", order: 10, role: "user" },
} satisfies View;
