import { Menu as Base } from "@base-ui/react/menu";
import clsx from "clsx";
import { Check, ChevronDown, Ellipsis, type LucideIcon } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import { Button, IconButton } from "./Button";

export function Menu({ trigger, children }: { trigger?: ReactElement; children: ReactNode }) {
  return (
    <Base.Root>
      <Base.Trigger render={trigger ?? <IconButton icon={Ellipsis} label="More actions" />} />
      <Base.Portal>
        <Base.Positioner sideOffset={6} align={trigger ? "start" : "end"} collisionPadding={8}>
          <Base.Popup className="popup max-h-[min(24rem,var(--available-height))] max-w-80 min-w-48 overflow-y-auto p-1">
            {children}
          </Base.Popup>
        </Base.Positioner>
      </Base.Portal>
    </Base.Root>
  );
}

interface ItemProps {
  icon: LucideIcon;
  danger?: boolean;
  onClick(): void;
  children: ReactNode;
}

export function MenuItem({ icon: Icon, danger, onClick, children }: ItemProps) {
  return (
    <Base.Item className={clsx("option", danger && "text-danger")} onClick={onClick}>
      <Icon className={clsx(!danger && "text-muted")} />
      {children}
    </Base.Item>
  );
}

export function MenuRule() {
  return <Base.Separator className="-mx-1 my-1 border-t" />;
}

export interface Choice<T> {
  value: T;
  label: string;
  hint?: string;
}

interface ChoicesProps<T> {
  value: T | undefined;
  choices: Choice<T>[];
  onChange(value: T): void;
}

export function MenuChoices<T>({ value, choices, onChange }: ChoicesProps<T>) {
  return (
    <Base.RadioGroup value={value ?? null} onValueChange={onChange}>
      {choices.map((choice) => (
        <Base.RadioItem
          key={String(choice.value)}
          value={choice.value}
          closeOnClick
          className="option py-1.5"
        >
          <span className="min-w-0 flex-1">
            <span className="block truncate">{choice.label}</span>
            {choice.hint && <span className="line-clamp-2 text-xs text-muted">{choice.hint}</span>}
          </span>
          <Check className={clsx("text-accent", choice.value !== value && "invisible")} />
        </Base.RadioItem>
      ))}
    </Base.RadioGroup>
  );
}

interface PickerProps<T> extends ChoicesProps<T> {
  label: string;
  icon?: LucideIcon;
  /** Small and borderless, for a toolbar. */
  quiet?: boolean;
  disabled?: boolean;
  className?: string;
  /** More items, below the choices. */
  children?: ReactNode;
}

/** A button that shows one choice, and opens the others. */
export function Picker<T>({ label, icon, quiet, disabled, className, children, ...choices }: PickerProps<T>) {
  const current =
    choices.choices.find((each) => each.value === choices.value)?.label ?? String(choices.value ?? label);
  const trigger = (
    <Button
      variant={quiet ? "ghost" : "plain"}
      small={quiet}
      icon={icon}
      disabled={disabled}
      aria-label={current === label ? label : `${label}: ${current}`}
      className={clsx("min-w-0 shrink!", className)}
    >
      <span className="flex-1 truncate text-left">{current}</span>
      <ChevronDown className="size-3.5 text-muted" />
    </Button>
  );
  return (
    <Menu trigger={trigger}>
      <MenuChoices {...choices} />
      {children}
    </Menu>
  );
}
