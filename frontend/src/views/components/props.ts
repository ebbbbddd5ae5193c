import type { ComponentDetail } from "@/protocol/generated";
import type { ComponentKey } from "@/shell/addresses";

export interface ComponentProps {
  id: ComponentKey;
  component: ComponentDetail;
}
