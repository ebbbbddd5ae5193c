import { gateway } from "@/gateway/connection";
import { useOnce } from "@/gateway/queries";
import type { ComponentKey, Kind } from "@/shell/addresses";
import { Dialog } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import { notifyAdded, uploadCaseFiles } from "./cases";

const A_TASK = '{"task": "What is 17 times 3?", "expect_contains": "51"}';
const EXAMPLES: Record<Kind, string> = {
  tool: '{"arguments": {"year": 1900}, "expect": false}',
  skill: A_TASK,
  agent: A_TASK,
  environment: '{"steps": [{"action": "push", "arguments": {"number": 4}}, {"action": "pop", "expect": 4}]}',
};

export function AddCases({ id, initial, onClose }: { id: ComponentKey; initial?: string; onClose(): void }) {
  const add = useOnce({
    mutationFn: async (fields: FormData) => {
      const given = [JSON.parse(String(fields.get("cases")))].flat();
      const files = await uploadCaseFiles(fields.getAll("uploads"));
      const cases = Object.keys(files).length
        ? given.map((each) => ({ ...each, files: { ...each.files, ...files } }))
        : given;
      return gateway.call("extension.cases.add", { ...id, cases });
    },
    onSuccess(result) {
      notifyAdded(result);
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
      onConfirm={(fields) => add.mutate(fields)}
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
      <Field
        type="file"
        multiple
        label="Files (optional)"
        name="uploads"
        className="py-1"
        hint="Each case gets these in its workspace. Up to 50 MB each."
      />
    </Dialog>
  );
}
