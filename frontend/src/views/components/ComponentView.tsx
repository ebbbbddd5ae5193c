import { ChartColumn, FlaskConical, GitCompareArrows, History, ScrollText } from "lucide-react";
import { Suspense, useState } from "react";
import { lazy } from "@/gateway/parts";
import { useIsOperator, useRead } from "@/gateway/queries";
import { type ComponentKey, componentAt } from "@/shell/addresses";
import { Intro, Page } from "@/shell/Page";
import { count } from "@/text/format";
import { WithInlineCode } from "@/text/WithInlineCode";
import { Badge } from "@/ui/Badge";
import { Loaded, Loading } from "@/ui/States";
import { Tabs } from "@/ui/Tabs";
import { isCode } from "../review/verdicts";
import { Alarms } from "./Alarms";
import { CaseList } from "./CaseList";
import { Health } from "./Catalogue";
import { Compare } from "./Compare";
import { Controls } from "./Controls";
import { HistoryList } from "./HistoryList";
import { Neighbours } from "./Neighbours";
import { Supplied } from "./Supplied";
import { Timeline } from "./Timeline";

const Usage = lazy(() => import("./Usage"));

export default function ComponentView({ id, tab: asked }: { id: ComponentKey; tab?: string }) {
  const isOperator = useIsOperator();
  const tab = (isOperator ? ["history", "compare", "usage", "cases"] : ["history", "compare"]).find(
    (each) => each === asked,
  );
  const query = useRead("extension.get", id, { poll: true });
  const here = componentAt(id);
  // Each poll forgets the error for a moment, which would close whatever is open on the page.
  const [unversioned, setUnversioned] = useState<string>();
  if (query.error?.code === "not_found" && unversioned !== here) setUnversioned(here);
  const tabs = [
    { href: here, label: "Versions", icon: History, current: !tab, count: query.data?.versions.length },
    { href: `${here}/history`, label: "History", icon: ScrollText, current: tab === "history" },
    { href: `${here}/compare`, label: "Compare", icon: GitCompareArrows, current: tab === "compare" },
    { href: `${here}/usage`, label: "Usage", icon: ChartColumn, current: tab === "usage" },
    { href: `${here}/cases`, label: "Cases", icon: FlaskConical, current: tab === "cases" },
  ].slice(0, isOperator ? undefined : 3);

  return (
    <Page title={id.name} parent={{ label: "Components", href: "/components" }}>
      {unversioned === here && !query.data ? (
        <Supplied id={id} />
      ) : (
        <Loaded query={query}>
          {(component) => (
            <>
              <div className="space-y-4">
                <Intro
                  title={
                    <>
                      {id.name}
                      <Health component={component} />
                      {isCode(id.kind) && component.live && component.probation_left > 0 && (
                        <Badge>On probation for {count(component.probation_left, "more call")}</Badge>
                      )}
                    </>
                  }
                  action={isOperator && <Controls id={id} component={component} />}
                >
                  <WithInlineCode text={component.description} />
                </Intro>
                <Alarms id={id} component={component} />
                <Neighbours id={id} component={component} />
                <Tabs label="Parts of the component" tabs={tabs} />
              </div>
              <Suspense fallback={<Loading />}>
                {!tab && <Timeline id={id} component={component} />}
                {tab === "history" && <HistoryList id={id} />}
                {tab === "compare" && <Compare id={id} component={component} />}
                {tab === "usage" && <Usage id={id} />}
                {tab === "cases" && <CaseList id={id} />}
              </Suspense>
            </>
          )}
        </Loaded>
      )}
    </Page>
  );
}
