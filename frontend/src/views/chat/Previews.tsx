import { UnfoldVertical } from "lucide-react";
import { Button } from "@/ui/Button";

interface Props {
  whole: { load(): unknown; isFetching: boolean; error: Error | null };
  children: string;
}

/** The button under a preview, which reads the rest. */
export function LoadWhole({ whole, children }: Props) {
  return (
    <div className="flex items-center gap-2">
      <Button small icon={UnfoldVertical} busy={whole.isFetching} onClick={whole.load}>
        {children}
      </Button>
      {whole.error && <span className="text-xs text-danger">{whole.error.message}</span>}
    </div>
  );
}

export function Images({ images }: { images: { media_type: string; data: string }[] }) {
  return images.map(({ media_type, data }, index) => (
    <img
      // biome-ignore lint/suspicious/noArrayIndexKey: an event's images never change
      key={index}
      src={`data:${media_type};base64,${data}`}
      alt={`Attachment ${index + 1}`}
      className="max-h-60 rounded-lg border"
    />
  ));
}
