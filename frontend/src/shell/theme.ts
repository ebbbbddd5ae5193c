import { stored } from "@/state/stored";

type Theme = "system" | "light" | "dark";

export const THEMES: { value: Theme; label: string }[] = [
  { value: "system", label: "System theme" },
  { value: "light", label: "Light" },
  { value: "dark", label: "Dark" },
];

export const theme = stored<Theme>("theme", "system");

export function followTheme(): void {
  const apply = () => document.documentElement.setAttribute("data-theme", theme.get());
  apply();
  theme.watch(apply);
}
