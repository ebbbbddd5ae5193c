import { Clock } from "lucide-react";
import { createElement } from "react";
import { lazy } from "@/gateway/parts";
import { useRead } from "@/gateway/queries";
import { route, type View } from "@/shell/view";

const Schedules = lazy(() => import("./Schedules"));

export default {
  routes: [route("/schedules/:id?/:tab?", (place) => createElement(Schedules, place))],
  sidebar: {
    href: "/schedules",
    icon: Clock,
    label: "Schedules",
    section: "top",
    order: 45,
    role: "user",
    useWaiting: () =>
      useRead("schedule.list", { needing_attention: true }, { poll: true }).data?.schedules.length,
  },
} satisfies View;
