import { KeyRound, Rocket } from "lucide-react";
import { type ReactNode, useState } from "react";
import { gateway } from "@/gateway/connection";
import { refresh, useIsOperator, useOnce } from "@/gateway/queries";
import { Button } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Field } from "@/ui/Field";
import { notify, notifyFailure } from "@/ui/Toasts";
import type { ReviewProps } from "./props";

/** What a version asks for, in words, with the form in which an operator grants it. */
export function GrantNotice({ id, review }: ReviewProps) {
  const isOperator = useIsOperator();
  return (
    <Callout tone="warning" icon={KeyRound} title="It asks for more than the sandbox allows">
      <ul className="my-1 list-disc pl-4 text-ink">
        {review.asks.map((each) => (
          <li key={each}>{each}</li>
        ))}
      </ul>
      {review.summary.grants.network
        ? "Read the source first: a grant binds to this digest, and its own cases then run for real."
        : review.verification.contract
          ? "The checks below sent nothing. A grant binds to this digest."
          : "Nothing has run yet, so read the source. A grant binds to this digest."}
      {isOperator && (
        <div className="mt-3 text-ink">
          <GrantForm
            id={id}
            review={review}
            label="Grant and check"
            grant={() => gateway.call("extension.grant", id)}
          />
        </div>
      )}
    </Callout>
  );
}

interface FormProps extends ReviewProps {
  label: string;
  grant(): Promise<unknown>;
  /** Other answers, which go before the buttons that grant. */
  children?: ReactNode;
}

/** Asks for each secret that is not set, and saves those before it grants. */
export function GrantForm({ id, review, label, grant, children }: FormProps) {
  const [values, setValues] = useState<Record<string, string>>({});
  const accept = useOnce({
    async mutationFn(promote: boolean) {
      for (const name of review.unset_secrets)
        await gateway.call("secret.set", { name, value: values[name] ?? "" });
      if (!promote) return grant();
      await gateway.call("extension.promote", { ...id, grant: true });
      notify({ title: `${id.name} v${review.summary.version} is live` });
    },
    onError: notifyFailure,
    onSettled: () => refresh(),
  });
  const disabled = accept.isPending || review.unset_secrets.some((name) => !values[name]?.trim());
  const hasEvidence = review.verification.checks.some(
    (check) => check.name === "own_cases" && check.status === "passed",
  );
  return (
    <div className="w-full space-y-3">
      {review.unset_secrets.map((name) => (
        <div key={name} className="max-w-md">
          <Field
            label={`${name} is not set`}
            type="password"
            autoComplete="new-password"
            placeholder="Its value"
            hint="It is saved with the server’s secrets, and never shown again."
            value={values[name] ?? ""}
            onChange={(event) => setValues({ ...values, [name]: event.target.value })}
          />
        </div>
      ))}
      <div className="flex flex-wrap gap-2">
        {children}
        <Button
          variant="primary"
          disabled={disabled}
          busy={accept.isPending && !accept.variables}
          onClick={() => accept.mutate(false)}
        >
          {label}
        </Button>
        {hasEvidence && (
          <Button
            icon={Rocket}
            disabled={disabled}
            busy={accept.isPending && accept.variables}
            onClick={() => accept.mutate(true)}
          >
            Grant and promote
          </Button>
        )}
      </div>
    </div>
  );
}
