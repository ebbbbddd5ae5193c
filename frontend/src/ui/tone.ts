import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";

/** The meanings that a colour can have. Words or an icon must always carry the meaning too. */
export type Tone = "neutral" | "accent" | "success" | "warning" | "danger";

export const INK: Record<Tone, string> = {
  neutral: "text-muted",
  accent: "text-accent",
  success: "text-success",
  warning: "text-warning",
  danger: "text-danger",
};

export const TINT: Record<Tone, string> = {
  neutral: "bg-selected text-soft",
  accent: "bg-accent-tint text-accent",
  success: "bg-success-tint text-success",
  warning: "bg-warning-tint text-warning",
  danger: "bg-danger-tint text-danger",
};

export const SIGN = {
  neutral: Info,
  accent: Info,
  success: CircleCheck,
  warning: TriangleAlert,
  danger: CircleAlert,
};
