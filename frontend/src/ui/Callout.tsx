import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { SIGN, TINT, type Tone } from "./tone";

interface Props {
  tone: Tone;
  title: ReactNode;
  icon?: LucideIcon;
  action?: ReactNode;
  children?: ReactNode;
}

export function Callout({ tone, title, icon: Icon = SIGN[tone], action, children }: Props) {
  return (
    <div
      role={tone === "danger" ? "alert" : "status"}
      className={clsx(
        "flex flex-wrap items-center gap-3 rounded-lg border border-current/15 p-3",
        TINT[tone],
      )}
    >
      <div className="flex min-w-0 flex-1 basis-56 gap-2.5">
        <Icon className="mt-0.5" />
        <div className="min-w-0 flex-1 wrap-anywhere">
          <p className="font-medium text-ink">{title}</p>
          {children && <div className="mt-0.5 text-soft">{children}</div>}
        </div>
      </div>
      {action && <div className="flex flex-wrap gap-2 text-ink">{action}</div>}
    </div>
  );
}
