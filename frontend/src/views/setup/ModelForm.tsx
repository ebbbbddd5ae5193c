import { useMutation } from "@tanstack/react-query";
import { Fragment, useState } from "react";
import { gateway } from "@/gateway/connection";
import { refresh, useRead } from "@/gateway/queries";
import type { ProviderInfo, ProviderList } from "@/protocol/generated";
import { duration } from "@/text/format";
import { Button } from "@/ui/Button";
import { Callout } from "@/ui/Callout";
import { Field } from "@/ui/Field";
import { Picker } from "@/ui/Menu";
import { Loaded } from "@/ui/States";
import { notify } from "@/ui/Toasts";

export function ModelForm() {
  const providers = useRead("model.providers", {});
  const addresses = useRead("config.get", { key: "models.base_urls" });
  return (
    <Loaded query={addresses}>
      {({ value }) =>
        providers.data && <Form list={providers.data} addresses={value as Record<string, string>} />
      }
    </Loaded>
  );
}

/** Try the key, address and model, and save them only once the model has answered. */
async function connect(provider: ProviderInfo, savedAddress: string, fields: FormData): Promise<void> {
  const [key, address, name] = ["key", "address", "model"].map((field) =>
    String(fields.get(field) ?? "").trim(),
  );
  const model = `${provider.name}:${name}`;
  const probe = await gateway.call("model.test", { model, key: key || null, base_url: address });
  if (!probe.ok) throw new Error(`${probe.message.replace(/\.?$/, ".")} Nothing was saved.`);

  const hidden: string[] = [];
  if (key && provider.key_variable) {
    const secret = await gateway.call("secret.set", { name: provider.key_variable, value: key });
    if (secret.overridden)
      hidden.push(`The server’s environment sets ${secret.name}, which is used instead.`);
  }
  if (address !== savedAddress) {
    await gateway.call("config.set", { key: `models.base_urls.${provider.name}`, value: address || null });
  }
  const { overridden } = await gateway.call("config.set", { key: "model", value: model });
  if (overridden.length) hidden.push("A flag or AGENTEVOLVER_MODEL still chooses the default.");
  notify({
    tone: hidden.length ? "warning" : "success",
    lasting: hidden.length > 0,
    title: `${model} answered in ${duration(probe.latency_s * 1000)}`,
    detail: hidden.join(" ") || "It is now the default model.",
  });
}

function Form({ list, addresses }: { list: ProviderList; addresses: Record<string, string> }) {
  const [defaultProvider, ...defaultName] = list.model.split(":");
  const [chosen, setChosen] = useState(defaultProvider);
  const provider = list.providers.find((each) => each.name === chosen) ?? (list.providers[0] as ProviderInfo);
  const savedAddress = addresses[provider.name] ?? "";
  const test = useMutation({
    mutationFn: (fields: FormData) => connect(provider, savedAddress, fields),
    onSettled: () => refresh(),
  });
  return (
    <form
      className="card space-y-4 p-4"
      onSubmit={(event) => {
        event.preventDefault();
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
              label={provider.configured ? "API key (optional)" : "API key"}
              name="key"
              type="password"
              autoComplete="new-password"
              required={!provider.configured}
              placeholder={provider.configured ? "Leave empty to keep things as they are" : undefined}
              hint="Kept on the server, and never shown again."
            />
          )}
          <Field
            label="Address (optional)"
            name="address"
            type="url"
            defaultValue={savedAddress}
            placeholder="http://127.0.0.1:8080/v1"
            hint="For a local server or a proxy."
          />
        </Fragment>
      </div>
      {test.error && (
        <Callout tone="danger" title="The model did not answer">
          {test.error.message}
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
