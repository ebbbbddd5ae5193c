import { SquarePen } from "lucide-react";
import { createElement } from "react";
import { lazy } from "@/gateway/parts";
import { route, type View } from "@/shell/view";
import { Home } from "./Home"; // The first screen, so not lazy.

const SessionView = lazy(() => import("./SessionView"));

export default {
  routes: [
    route("/", () => createElement(Home)),
    route("/chat/:id", ({ id }) => createElement(SessionView, { key: id, sessionId: id })),
  ],
  sidebar: { href: "/", icon: SquarePen, label: "New session", section: "top", order: 10, role: "user" },
} satisfies View;
