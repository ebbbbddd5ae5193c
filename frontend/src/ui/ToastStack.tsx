import { Toast } from "@base-ui/react/toast";
import clsx from "clsx";
import { X } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { IconButton } from "./Button";
import { INK, SIGN, type Tone } from "./tone";

const SHOWN_MS = 5_000;

export interface Notice {
  title: string;
  tone?: Tone;
  detail?: ReactNode;
  /** It stays until it is dismissed. */
  lasting?: boolean;
}

interface Props {
  /** How many notices there have been. */
  raised: number;
  /** Returns those that have not been shown yet. */
  take(): Notice[];
}

export default function ToastStack(props: Props) {
  return (
    <Toast.Provider>
      <Toast.Portal>
        <Toast.Viewport className="fixed right-4 bottom-4 z-50 flex w-92 max-w-[calc(100vw-2rem)] flex-col-reverse gap-2">
          <ToastList {...props} />
        </Toast.Viewport>
      </Toast.Portal>
    </Toast.Provider>
  );
}

function ToastList({ raised, take }: Props) {
  const { toasts, add } = Toast.useToastManager();
  useEffect(() => {
    if (!raised) return;
    for (const { title, tone = "success", detail, lasting } of take()) {
      add({ title, type: tone, description: detail, timeout: lasting ? 0 : SHOWN_MS });
    }
  }, [raised, take, add]);
  return toasts.map((toast) => {
    const tone = toast.type as Tone;
    const Sign = SIGN[tone];
    return (
      <Toast.Root key={toast.id} toast={toast} className="popup flex gap-2.5 p-3 data-limited:hidden">
        <Sign className={clsx("mt-0.5", INK[tone])} />
        <div className="min-w-0 flex-1 wrap-anywhere">
          <Toast.Title className="font-medium" render={<p />} />
          <Toast.Description className="mt-0.5 text-soft" render={<div />} />
        </div>
        <Toast.Close
          aria-hidden={false}
          render={<IconButton small icon={X} label="Dismiss" className="-m-1" />}
        />
      </Toast.Root>
    );
  });
}
