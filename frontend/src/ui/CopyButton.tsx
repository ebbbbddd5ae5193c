import { Check, Copy } from "lucide-react";
import { useState } from "react";
import { IconButton } from "./Button";
import { notify } from "./Toasts";

const CONFIRMED_MS = 1_500;

export function CopyButton({
  text,
  label = "Copy",
  className,
}: {
  text: string | (() => Promise<string>);
  label?: string;
  className?: string;
}) {
  const [copied, setCopied] = useState(false);

  async function copy() {
    try {
      await navigator.clipboard.writeText(typeof text === "string" ? text : await text());
      setCopied(true);
      setTimeout(() => setCopied(false), CONFIRMED_MS);
    } catch {
      notify({ tone: "warning", title: "The browser refused to copy. Select the text instead." });
    }
  }

  return (
    <IconButton
      small
      icon={copied ? Check : Copy}
      label={copied ? "Copied" : label}
      className={className}
      onClick={copy}
    />
  );
}
