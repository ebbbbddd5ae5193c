import clsx from "clsx";
import { Search } from "lucide-react";
import { type ComponentProps, type ReactNode, useId } from "react";

export function Input({ className, ...rest }: ComponentProps<"input">) {
  // The browser takes spaces for an answer.
  const notBlank = rest.required
    ? { pattern: ".*\\S.*", title: rest.pattern ? undefined : "It cannot be blank." }
    : {};
  return (
    <input
      autoComplete="off"
      spellCheck={false}
      {...notBlank}
      {...rest}
      className={clsx("control h-8", className)}
    />
  );
}

export function TextArea({ className, ...rest }: ComponentProps<"textarea">) {
  const look = "control block field-sizing-content max-h-96 min-h-20 resize-none py-1.5";
  return <textarea {...rest} className={clsx(look, className)} />;
}

type FieldProps = { label: ReactNode; hint?: ReactNode } & (
  | ({ multiline: true } & ComponentProps<"textarea">)
  | ({ multiline?: false } & ComponentProps<"input">)
);

/** A text control with its label and hint. */
export function Field({ label, hint, ...control }: FieldProps) {
  const id = useId();
  const wiring = { id, "aria-describedby": hint ? `${id}-hint` : undefined, multiline: undefined };
  return (
    <div className="space-y-1.5">
      <label htmlFor={id} className="block font-medium">
        {label}
      </label>
      {control.multiline ? <TextArea {...control} {...wiring} /> : <Input {...control} {...wiring} />}
      {hint && (
        <p id={`${id}-hint`} className="text-xs text-muted">
          {hint}
        </p>
      )}
    </div>
  );
}

interface SearchProps {
  label: string;
  value: string;
  onChange(value: string): void;
  className?: string;
}

export function SearchBox({ label, value, onChange, className }: SearchProps) {
  return (
    <div className={clsx("relative", className)}>
      <Search className="pointer-events-none absolute top-2.25 left-2.5 size-3.5 text-muted" />
      <Input
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        onChange={(event) => onChange(event.target.value)}
        className="pl-8 [&::-webkit-search-cancel-button]:hidden"
      />
    </div>
  );
}
