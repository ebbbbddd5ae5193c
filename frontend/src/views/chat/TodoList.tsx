import clsx from "clsx";
import { Circle, CircleCheck, CircleDot, ListChecks } from "lucide-react";
import type { Todo } from "@/state/transcript";
import { Fold } from "@/ui/Fold";

const MARKS = {
  pending: { icon: Circle, label: "To do", ink: "text-muted" },
  in_progress: { icon: CircleDot, label: "Under way", ink: "text-accent" },
  completed: { icon: CircleCheck, label: "Done", ink: "text-success" },
};

export function TodoList({ todos }: { todos: Todo[] }) {
  if (!todos.length) return null;
  const done = todos.filter((todo) => todo.status === "completed").length;
  const current =
    todos.find((todo) => todo.status === "in_progress") ?? todos.find((todo) => todo.status === "pending");
  return (
    <Fold
      className="card bg-sunken"
      summaryClassName="h-9 w-full px-3"
      summary={
        <>
          <ListChecks className="text-muted" />
          <span className="shrink-0 font-medium tabular-nums">
            {done} of {todos.length} done
          </span>
          <span className="flex-1 truncate text-muted">{current?.text}</span>
        </>
      }
    >
      <ul aria-label="To-do list" className="max-h-48 space-y-1.5 overflow-y-auto px-3 pb-3">
        {todos.map(({ text, status }) => {
          const { icon: Icon, label, ink } = MARKS[status];
          return (
            <li
              key={text}
              className={clsx("flex gap-2", status === "completed" && "text-muted line-through")}
            >
              <Icon role="img" aria-label={label} className={clsx("mt-0.5", ink)} />
              {text}
            </li>
          );
        })}
      </ul>
    </Fold>
  );
}
