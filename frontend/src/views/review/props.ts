import type { VersionReview } from "@/protocol/generated";
import type { VersionKey } from "@/shell/addresses";

export interface ReviewProps {
  id: VersionKey;
  review: VersionReview;
}
