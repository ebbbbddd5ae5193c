import { Lock } from "lucide-react";
import { useIsOperator } from "@/gateway/queries";
import { Page } from "@/shell/Page";
import { Section } from "@/ui/Section";
import { Empty } from "@/ui/States";
import { Tabs } from "@/ui/Tabs";
import { ModelForm } from "../setup/ModelForm";
import { Secrets, Tokens } from "./Access";
import { Configuration } from "./Configuration";
import { ConfigurationHistory } from "./ConfigurationHistory";
import { Hosts } from "./Hosts";
import { McpServers, Plugins } from "./Integrations";
import { People } from "./People";
import { SandboxLevel } from "./SandboxLevel";

const TABS = [
  ["", "General"],
  ["configuration", "Configuration"],
  ["history", "History"],
  ["integrations", "Integrations"],
  ["people", "People"],
  ["access", "Access"],
] as const;

export default function Settings({ tab: asked }: { tab?: string }) {
  if (!useIsOperator()) {
    return (
      <Page title="Settings">
        <Empty icon={Lock} title="Only an operator can see the settings">
          They apply to everyone on this server. Ask an operator to change one.
        </Empty>
      </Page>
    );
  }
  const tab = TABS.find(([name]) => name === asked)?.[0] ?? "";
  const tabs = TABS.map(([name, label]) => ({
    href: name ? `/settings/${name}` : "/settings",
    label,
    current: tab === name,
  }));
  return (
    <Page title="Settings">
      <div className="-mt-3">
        <Tabs label="Parts of the settings" tabs={tabs} />
      </div>
      {tab === "" && (
        <>
          <Section title="Default model" hint="Sessions use it unless they choose another.">
            <ModelForm />
          </Section>
          <SandboxLevel />
        </>
      )}
      {tab === "configuration" && <Configuration />}
      {tab === "history" && <ConfigurationHistory />}
      {tab === "integrations" && (
        <>
          <McpServers />
          <Plugins />
        </>
      )}
      {tab === "people" && <People />}
      {tab === "access" && (
        <>
          <Tokens />
          <Secrets />
          <Hosts />
        </>
      )}
    </Page>
  );
}
