import { ShieldAlert, ShieldCheck } from "lucide-react";
import { useHello } from "@/gateway/queries";
import { Tile } from "@/ui/Badge";
import { Section } from "@/ui/Section";

const LEVELS: Record<string, string> = {
  bubblewrap:
    "The full promise: the shell and all agent-written code see only their workspace and the system’s programs, with no network unless you grant it.",
  landlock:
    "Files and sockets are confined by the kernel. Install bubblewrap for the full promise; agentevolver doctor lists what this level does not block.",
  process:
    "Only limits and a clean environment. The shell and new code need your approval, nothing is promoted automatically, and held-out cases may not stay secret.",
};

export function SandboxLevel() {
  const { sandbox, version } = useHello();
  const weak = sandbox === "process";
  return (
    <Section title="Sandbox" hint="Found at start-up, by trying what it must block.">
      <div className="card flex gap-3 p-4">
        <Tile icon={weak ? ShieldAlert : ShieldCheck} tone={weak ? "warning" : "success"} />
        <div>
          <p className="font-medium">{sandbox}</p>
          <p className="text-muted">{LEVELS[sandbox]}</p>
        </div>
      </div>
      <p className="pt-3 text-xs text-muted">AgentEvolver {version}</p>
    </Section>
  );
}
