import { Lightbulb } from "lucide-react";
import { createElement } from "react";
import { lazy } from "@/gateway/parts";
import { route, type View } from "@/shell/view";

const Learning = lazy(() => import("./Learning"));

export default {
  routes: [route("/learning", () => createElement(Learning))],
  sidebar: { href: "/learning", icon: Lightbulb, label: "Learning", section: "top", order: 35, role: "user" },
} satisfies View;
