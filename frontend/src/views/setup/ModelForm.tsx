import { Fragment, useState } from "react";
import { gateway, touring } from "@/gateway/connection";
import { refresh, useOnce, useRead } from "@/gateway/queries";
import { GatewayError } from "@/protocol/client";
import type { ProviderInfo, ProviderList } from "@/protocol/generated";
import { duration } from "@/text/format";
import { WithInlineCode } from "@/text/WithInlineCode";
import { Button } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Field } from "@/ui/Field";
import { Picker } from "@/ui/Menu";
import { Loaded } from "@/ui/States";
import { notify } from "@/ui/Toasts";

export function ModelForm() {
  const providers = useRead("model.providers", {});
  const version = useRead("config.show", {}).data?.version;
  // The form follows the server until it is touched, and from then on a save carries what it had shown.
  const [held, hold] = useState<Seen | null>(null);
  if (touring) {
    return (
      <Callout tone="neutral" title="The tour’s model is scripted">
        Nothing here is kept. Leave the tour to connect a model of your own.
      </Callout>
    );
  }
  return (
    <Loaded query={providers}>
      {(list) => {
        const seen = held ?? { list, version };
        return <Form key={seen.list.model} seen={seen} now={{ list, version }} hold={hold} />;
      }}
    </Loaded>
  );
}

interface Seen {
  list: ProviderList;
  version: number | undefined;
}

/** The server tries the key, address and model, and saves them only once the model has answered. */
async function connect(provider: ProviderInfo, fields: FormData, expected_version?: number): Promise<void> {
  const [key, address, name] = ["key", "address", "model"].map((field) =>
    String(fields.get(field) ?? "").trim(),
  );
  const model = `${provider.name}:${name}`;
  // The address is shown without its password, so an unchanged one is left for the server to fill in.
  const base_url = address === provider.address ? null : address;
  const { probe, overridden } = await gateway.call("model.save", {
    model,
    key: key || null,
    base_url,
    expected_version,
  });
  if (!probe.ok) throw new Error(`${probe.message.replace(/\.?$/, ".")} Nothing was saved.`);
  notify({
    tone: overridden.length ? "warning" : "success",
    lasting: overridden.length > 0,
    title: `${model} answered in ${duration(probe.latency_s * 1000)}`,
    detail: overridden.length
      ? `It is saved, but the server has ${overridden.join(" and ")} set, and goes by that until you unset it.`
      : "It is now the default model.",
  });
}

function Form({ seen, now, hold }: { seen: Seen; now: Seen; hold(seen: Seen | null): void }) {
  const { list } = seen;
  const [defaultProvider, ...defaultName] = list.model.split(":");
  const [chosen, setChosen] = useState(defaultProvider);
  const provider = list.providers.find((each) => each.name === chosen) ?? (list.providers[0] as ProviderInfo);
  const needsKey = provider.key_required && !provider.configured;
  const test = useOnce({
    mutationFn: (fields: FormData) => connect(provider, fields, (outdated ? now : seen).version),
    onSuccess: () => hold(null),
    onSettled: () => refresh(),
  });
  const outdated: boolean = test.error instanceof GatewayError && test.error.code === "conflict";
  return (
    <form
      className="card space-y-4 p-4"
      onInput={() => hold(seen)}
      onSubmit={(event) => {
        event.preventDefault();
        hold(seen);
        test.mutate(new FormData(event.currentTarget));
      }}
    >
      <div className="grid gap-4 sm:grid-cols-2">
        <div className="space-y-1.5">
          <p className="font-medium">Provider</p>
          <Picker
            label="Provider"
            className="w-full font-normal!"
            value={provider.name}
            choices={list.providers.map(({ name, description }) => ({
              value: name,
              label: name,
              hint: description,
            }))}
            onChange={(name) => {
              hold(seen);
              setChosen(name);
              test.reset();
            }}
          />
        </div>
        <Fragment key={provider.name}>
          <Field
            label="Model"
            name="model"
            required
            placeholder="The model’s name"
            defaultValue={
              provider.name === defaultProvider ? defaultName.join(":") : (provider.default_model ?? "")
            }
          />
          {provider.key_variable && (
            <Field
              label={needsKey ? "API key" : "API key (optional)"}
              name="key"
              type="password"
              autoComplete="new-password"
              required={needsKey}
              placeholder={provider.configured ? "Leave empty to keep the present key" : undefined}
              hint="Kept on the server, and never shown again."
            />
          )}
          <Field
            key={provider.address}
            label="Address"
            name="address"
            type="url"
            defaultValue={provider.address ?? ""}
            placeholder="The provider’s own"
            hint="The key goes only here. Change it for a local server or a proxy."
          />
        </Fragment>
      </div>
      {outdated && (
        <Callout tone="warning" title="The model or its address was changed elsewhere, so nothing was saved">
          The default is now {now.list.model}. Save again to replace it.
        </Callout>
      )}
      {test.error && !outdated && (
        <Callout tone="danger" title="The model did not answer">
          <WithInlineCode text={test.error.message} />
        </Callout>
      )}
      <div className="flex items-center gap-3">
        <Button type="submit" variant="primary" busy={test.isPending}>
          Test and save
        </Button>
        <p className="text-xs text-muted">The test asks for one word.</p>
      </div>
    </form>
  );
}
