import { GitPullRequestArrow } from "lucide-react";
import { createElement } from "react";
import { lazy } from "@/gateway/parts";
import { useRead } from "@/gateway/queries";
import type { Kind } from "@/shell/addresses";
import { route, type View } from "@/shell/view";

const Inbox = lazy(() => import("./Inbox"));
const Closed = lazy(() => import("./Closed"));
const Review = lazy(() => import("./Review"));

export default {
  routes: [
    route("/review", () => createElement(Inbox)),
    route("/review/closed", () => createElement(Closed)),
    route("/review/:kind/:name/:digest/:tab?", ({ kind, name, digest, tab }) =>
      createElement(Review, { key: digest, id: { kind: kind as Kind, name, digest }, tab }),
    ),
  ],
  sidebar: {
    href: "/review",
    icon: GitPullRequestArrow,
    label: "Review",
    section: "top",
    order: 20,
    role: "operator",
    useWaiting: () =>
      (useRead("extension.inbox", {}).data?.entries.length ?? 0) +
      (useRead("suggestion.list", {}).data?.suggestions.length ?? 0),
  },
} satisfies View;
