import { Blocks } from "lucide-react";
import { createElement } from "react";
import { lazy } from "@/gateway/parts";
import type { Kind } from "@/shell/addresses";
import { route, type View } from "@/shell/view";

const Catalogue = lazy(() => import("./Catalogue"));
const ComponentView = lazy(() => import("./ComponentView"));

export default {
  routes: [
    route("/components/:kind?", ({ kind }) => createElement(Catalogue, { kind })),
    route("/components/:kind/:name/:tab?", ({ kind, name, tab }) =>
      createElement(ComponentView, {
        key: `${kind}/${name}`,
        id: { kind: kind as Kind, name: decodeURIComponent(name) },
        tab,
      }),
    ),
  ],
  sidebar: {
    href: "/components",
    icon: Blocks,
    label: "Components",
    section: "top",
    order: 30,
    role: "user",
  },
} satisfies View;
