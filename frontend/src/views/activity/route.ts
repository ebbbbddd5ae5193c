import { ActivityIcon } from "lucide-react";
import { createElement } from "react";
import { lazy } from "@/gateway/parts";
import { route, type View } from "@/shell/view";

const Activity = lazy(() => import("./Activity"));
const TaskView = lazy(() => import("./TaskView"));

export default {
  routes: [
    route("/activity", () => createElement(Activity)),
    route("/activity/:id", ({ id }) => createElement(TaskView, { key: id, taskId: id })),
  ],
  sidebar: {
    href: "/activity",
    icon: ActivityIcon,
    label: "Activity",
    section: "top",
    order: 40,
    role: "user",
  },
} satisfies View;
