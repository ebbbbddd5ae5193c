import { EyeOff, Play } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/gateway/queries";
import type { TryResult } from "@/protocol/generated";
import type { VersionKey } from "@/shell/addresses";
import { CodeBlock } from "@/text/Code";
import { json, words } from "@/text/format";
import { Badge } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Field } from "@/ui/Field";
import { Fold } from "@/ui/Fold";
import { Section } from "@/ui/Section";
import { AddCases } from "../components/AddCases";
import { notifyAdded, uploadCaseFiles } from "../components/cases";
import { readArguments, readJson, type Schema, typeOf } from "./arguments";
import type { ReviewProps } from "./props";
import { Requests } from "./Requests";

export function TryIt({ id, review }: ReviewProps) {
  const schema = review.verification.contract?.interface as Schema | undefined;
  const attempt = useAction("extension.try", { inline: true });
  const [mistake, setMistake] = useState<Error | null>(null);
  const [uploading, setUploading] = useState(false);
  const problem = mistake ?? attempt.error;

  if (!schema)
    return (
      <Callout tone="neutral" title="It has not been loaded, so it cannot be called">
        See the contract check for why.
      </Callout>
    );

  async function run(fields: FormData) {
    try {
      setUploading(true);
      const values = readArguments(schema ?? {}, (name) => String(fields.get(`argument:${name}`)));
      const files = readJson("Files", String(fields.get("files") || "{}")) as Record<string, unknown>;
      const http = readJson("Answers", String(fields.get("http") || "[]")) as Record<string, unknown>[];
      Object.assign(files, await uploadCaseFiles(fields.getAll("uploads")));
      setMistake(null);
      attempt.mutate({ ...id, arguments: values, files, http });
    } catch (error) {
      setMistake(error as Error);
    } finally {
      setUploading(false);
    }
  }

  return (
    <>
      <Section
        title="Call this version"
        hint="It runs in the sandbox, in a scratch workspace, and is not recorded."
      >
        <form
          className="card space-y-4 p-4"
          onSubmit={(event) => {
            event.preventDefault();
            void run(new FormData(event.currentTarget));
          }}
        >
          {Object.entries(schema.properties ?? {}).map(([name, property]) => (
            <Field
              key={name}
              multiline
              rows={1}
              name={`argument:${name}`}
              spellCheck={false}
              className="min-h-8! font-mono text-xs"
              placeholder={property.default === undefined ? undefined : JSON.stringify(property.default)}
              hint={property.enum ? `One of: ${property.enum.join(", ")}` : property.description}
              label={
                <>
                  {name}{" "}
                  <span className="ml-1 font-normal text-muted">
                    {typeOf(property) ?? "JSON"}
                    {!schema.required?.includes(name) && ", optional"}
                  </span>
                </>
              }
            />
          ))}
          <Fold
            summary="Files in its workspace"
            summaryClassName="gap-1! rounded-xs text-muted hover:text-ink"
          >
            <div className="space-y-4 pt-2">
              <Field
                type="file"
                multiple
                label="Upload"
                name="uploads"
                className="py-1"
                hint="Up to 50 MB each, under their own names."
              />
              <Field
                multiline
                label="Files"
                name="files"
                className="font-mono text-xs"
                placeholder={'{"notes.txt": "first line\\n"}'}
                hint="JSON, from each path to its text."
              />
            </div>
          </Fold>
          {review.summary.grants.hosts.length > 0 && (
            <Field
              multiline
              label="Answers to its requests"
              name="http"
              spellCheck={false}
              className="font-mono text-xs"
              placeholder={'[{"method": "POST", "url": "https://…", "status": 201, "json": {}}]'}
              hint="No write is sent, so each needs an answer here. Other reads go out once it is granted."
            />
          )}
          {review.summary.grants.network && (
            <Callout tone="warning" title="It uses the network for real, so what it sends takes effect" />
          )}
          {problem && <Callout tone="danger" title={problem.message} />}
          <Button type="submit" variant="primary" icon={Play} busy={uploading || attempt.isPending}>
            Run
          </Button>
        </form>
      </Section>
      {attempt.data && <Outcome key={attempt.submittedAt} id={id} result={attempt.data} />}
    </>
  );
}

function Outcome({ id: { kind, name }, result }: { id: VersionKey; result: TryResult }) {
  const [editing, setEditing] = useState(false);
  const add = useAction("extension.cases.add", { onSuccess: notifyAdded });
  const { outcome, success, message, data, case: made } = result;
  return (
    <Section
      title="Result"
      action={
        <Badge tone={success ? "success" : outcome === "crashed" ? "danger" : "warning"}>
          {words(outcome)}
        </Badge>
      }
    >
      <CodeBlock
        wrap
        text={success && data !== null ? json(data) : message}
        language={success ? "json" : undefined}
        className="max-h-80"
      />
      <div className="text-xs empty:hidden">
        <Requests result={result} />
      </div>
      <div className="flex flex-wrap items-center gap-2">
        {made && (
          <Button
            icon={EyeOff}
            busy={add.isPending}
            disabled={add.isSuccess}
            onClick={() => add.mutate({ kind, name, cases: [made] })}
          >
            {outcome === "crashed" ? "Save as a case that must be refused" : "Save as a held-out case"}
          </Button>
        )}
        {made && (
          <Button variant="ghost" onClick={() => setEditing(true)}>
            Expect another answer…
          </Button>
        )}
      </div>
      {editing && <AddCases id={{ kind, name }} initial={json(made)} onClose={() => setEditing(false)} />}
    </Section>
  );
}
