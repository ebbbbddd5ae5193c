import { GitPullRequestArrow, Rocket, ShieldCheck, Undo2 } from "lucide-react";
import { Section } from "@/ui/Section";
import { ModelForm } from "./ModelForm";
import { TourButton } from "./TourButton";

const STEPS = [
  { icon: GitPullRequestArrow, text: "An agent writes a tool" },
  { icon: ShieldCheck, text: "The gate checks it" },
  { icon: Rocket, text: "You promote it" },
  { icon: Undo2, text: "You can roll it back" },
];

export default function FirstRun() {
  return (
    <div className="m-auto w-full max-w-2xl space-y-7">
      <div>
        <h2 className="text-xl font-semibold">Welcome to AgentEvolver</h2>
        <p className="mt-1 text-base text-muted">
          Agents write their own tools here, and nothing they write goes live unproven.
        </p>
      </div>
      <div className="card bg-sunken">
        <ol className="grid grid-cols-2 gap-3 p-4 sm:grid-cols-4">
          {STEPS.map(({ icon: Icon, text }) => (
            <li key={text} className="space-y-1.5 font-medium">
              <Icon className="text-accent" />
              <p>{text}</p>
            </li>
          ))}
        </ol>
        <div className="flex flex-wrap items-center justify-between gap-3 border-t px-4 py-3">
          <p className="text-muted">Watch it happen in about a minute. It needs no key, and keeps nothing.</p>
          <TourButton />
        </div>
      </div>
      <Section title="Connect a model" hint="Use a provider’s key, or a server on your own machine.">
        <ModelForm />
      </Section>
    </div>
  );
}
