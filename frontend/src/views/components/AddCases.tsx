import { useMutation } from "@tanstack/react-query";
import { gateway } from "@/gateway/connection";
import type { ComponentKey, Kind } from "@/shell/addresses";
import { count } from "@/text/format";
import { Dialog } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import { notify } from "@/ui/Toasts";

const A_TASK = '{"task": "What is 17 times 3?", "expect_contains": "51"}';
const EXAMPLES: Record<Kind, string> = {
  tool: '{"arguments": {"year": 1900}, "expect": false}',
  skill: A_TASK,
  agent: A_TASK,
  environment: '{"steps": [{"action": "push", "arguments": {"number": 4}}, {"action": "pop", "expect": 4}]}',
};

export function AddCases({ id, initial, onClose }: { id: ComponentKey; initial?: string; onClose(): void }) {
  const add = useMutation({
    mutationFn: async (text: string) =>
      gateway.call("extension.cases.add", { ...id, cases: [JSON.parse(text)].flat() }),
    onSuccess({ added }) {
      notify({ title: `${count(added, "held-out case")} added` });
      onClose();
    },
  });
  return (
    <Dialog
      wide
      title="Add held-out cases"
      description="Every version must pass them before it is promoted, and no author sees them."
      confirm="Add"
      action={add}
      onClose={onClose}
      onConfirm={(fields) => add.mutate(String(fields.get("cases")))}
    >
      <Field
        multiline
        required
        label="Cases"
        name="cases"
        spellCheck={false}
        className="min-h-40! font-mono text-xs"
        defaultValue={initial}
        placeholder={EXAMPLES[id.kind]}
        hint="One case in JSON, or a list of them."
      />
    </Dialog>
  );
}
