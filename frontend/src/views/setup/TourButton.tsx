import { CirclePlay } from "lucide-react";
import { enterTour, touring } from "@/gateway/connection";
import { useAction } from "@/gateway/queries";
import { Button } from "@/ui/Button";

export function TourButton({ variant }: { variant?: "ghost" }) {
  const start = useAction("demo.start", { onSuccess: ({ token }) => enterTour(token) });
  if (touring) return null;
  return (
    <Button variant={variant} icon={CirclePlay} busy={start.isPending} onClick={() => start.mutate({})}>
      Take the tour
    </Button>
  );
}
