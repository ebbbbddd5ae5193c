import clsx from "clsx";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { Link } from "wouter";

const VARIANTS = {
  plain: "border border-edge bg-raised shadow-control hover:bg-sunken",
  ghost: "text-soft hover:bg-selected hover:text-ink data-popup-open:bg-selected aria-pressed:bg-selected",
  primary: "bg-accent-fill text-on-fill shadow-control hover:brightness-95",
  success: "bg-success-fill text-on-fill shadow-control hover:brightness-95",
  danger: "bg-danger-fill text-on-fill shadow-control hover:brightness-95",
};

interface Look {
  variant?: keyof typeof VARIANTS;
  small?: boolean;
  icon?: LucideIcon;
  className?: string;
}

export function buttonClass({ variant = "plain", small, className }: Look, square = false): string {
  return clsx(
    "inline-flex shrink-0 items-center justify-center gap-1.5 rounded-md font-medium whitespace-nowrap transition",
    "disabled:pointer-events-none disabled:opacity-45 aria-disabled:cursor-default aria-disabled:opacity-45",
    small ? "h-7 text-xs [&>svg]:size-3.5" : "h-8",
    square ? "aspect-square" : small ? "px-2" : "px-3",
    VARIANTS[variant],
    className,
  );
}

type ButtonProps = Look & ComponentProps<"button"> & { busy?: boolean };

export function Button({ variant, small, icon: Icon, className, busy, children, ...rest }: ButtonProps) {
  const look = buttonClass({ variant, small, className }, children === undefined);
  // A busy button is not `disabled`, which would drop the focus.
  const onClick: typeof rest.onClick = busy ? (event) => event.preventDefault() : rest.onClick;
  return (
    <button type="button" {...rest} aria-disabled={busy || undefined} onClick={onClick} className={look}>
      {busy ? <LoaderCircle className="animate-spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: ButtonProps & { icon: LucideIcon; label: string }) {
  return <Button variant="ghost" aria-label={label} title={label} {...rest} />;
}

export function ButtonLink({
  href,
  icon: Icon,
  children,
  ...look
}: Look & { href: string; children: string }) {
  return (
    <Link href={href} className={buttonClass(look)}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
}
