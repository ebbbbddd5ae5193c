import { Switch as Base } from "@base-ui/react/switch";

interface Props {
  label: string;
  checked: boolean;
  disabled?: boolean;
  onChange(checked: boolean): void;
}

export function Switch({ label, checked, disabled, onChange }: Props) {
  return (
    <Base.Root
      aria-label={label}
      checked={checked}
      disabled={disabled}
      onCheckedChange={onChange}
      className="flex h-5 w-8.5 shrink-0 cursor-pointer rounded-full bg-edge p-0.5 transition data-checked:bg-accent-fill data-disabled:opacity-50"
    >
      <Base.Thumb className="size-4 rounded-full bg-on-fill shadow-control transition data-checked:translate-x-3.5" />
    </Base.Root>
  );
}
