import { stored } from "@/state/stored";

export const theme = stored<"system" | "light" | "dark">("theme", "system");

export function followTheme(): void {
  const apply = () => document.documentElement.setAttribute("data-theme", theme.get());
  apply();
  theme.watch(apply);
}
