import { FileSearch, ListChecks, Wrench } from "lucide-react";
import { useEffect } from "react";
import { useSearchParams } from "wouter";
import { lazy } from "@/gateway/parts";
import { useIsOperator, useRead } from "@/gateway/queries";
import { Page } from "@/shell/Page";
import { choicesOf, choose, draftOf } from "@/state/outbox";
import { useStored } from "@/state/stored";
import { Callout } from "@/ui/Callout";
import { Loaded } from "@/ui/States";
import { TourButton } from "../setup/TourButton";
import { Composer } from "./Composer";
import { WorkspacePicker } from "./WorkspacePicker";

const FirstRun = lazy(() => import("../setup/FirstRun"));

const IDEAS = [
  {
    icon: Wrench,
    title: "Have it write a tool",
    text: "Write a tool that turns a duration such as “1h 30m” into seconds, and propose it with test cases.",
  },
  {
    icon: FileSearch,
    title: "Explore a file",
    text: "Read the file I attach, summarise what is in it, and point out anything that looks wrong.",
  },
  {
    icon: ListChecks,
    title: "Build something small",
    text: "Write a Python script that finds duplicate files in a folder, with tests, and run them.",
  },
];

export function Home() {
  const isOperator = useIsOperator();
  const models = useRead("model.providers", {});
  const { place = {} } = useStored(choicesOf(null));
  const [query, setQuery] = useSearchParams();
  const agent = query.get("agent");
  // A link's agent is a choice like any other, made once.
  useEffect(() => {
    if (!agent) return;
    choose(null, { agent });
    setQuery({}, { replace: true });
  }, [agent, setQuery]);
  const firstRun = isOperator && models.data?.configured === false;
  return (
    <Page
      title={firstRun ? "Welcome" : "New session"}
      actions={isOperator && !firstRun && <TourButton variant="ghost" />}
    >
      <Loaded query={models}>
        {({ configured }) =>
          firstRun ? (
            <FirstRun />
          ) : (
            <div className="m-auto w-full max-w-2xl space-y-5 pb-[8dvh]">
              <div className="text-center">
                <h2 className="text-xl font-semibold">What should the agent do?</h2>
                <p className="mt-1 text-base text-balance text-muted">
                  It works in a sandbox, and can write the tools that it lacks.
                </p>
              </div>
              {!configured && (
                <Callout tone="warning" title="No model is set up">
                  Ask your operator to choose one in Settings.
                </Callout>
              )}
              <div className="space-y-1">
                <WorkspacePicker value={place} onChange={(place) => choose(null, { place })} />
                <Composer />
              </div>
              <div className="grid gap-2.5 sm:grid-cols-3">
                {IDEAS.map(({ icon: Icon, title, text }) => (
                  <button
                    key={title}
                    type="button"
                    className="card flex flex-col p-3 text-left transition-colors hover:bg-hover"
                    onClick={() => {
                      draftOf(null).set(text);
                      document.getElementById("composer")?.focus();
                    }}
                  >
                    <span className="flex items-center gap-2 font-medium">
                      <Icon className="size-3.5 text-muted" />
                      {title}
                    </span>
                    <span className="mt-1 line-clamp-2 text-xs text-muted">{text}</span>
                  </button>
                ))}
              </div>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
