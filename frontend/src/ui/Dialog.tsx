import { Dialog as Base } from "@base-ui/react/dialog";
import clsx from "clsx";
import type { ReactNode } from "react";
import { Button } from "./Button";
import { Callout } from "./Callout";

interface Props {
  title: string;
  description?: ReactNode;
  /** The label of the button that goes ahead. Without it, the dialog only informs. */
  confirm?: string;
  danger?: boolean;
  wide?: boolean;
  /** The command that confirming runs. */
  action?: { isPending: boolean; error: Error | null };
  onConfirm?(fields: FormData): void;
  onClose(): void;
  children?: ReactNode;
}

export function Backdrop() {
  return <Base.Backdrop className="fixed inset-0 bg-scrim transition data-starting-style:opacity-0" />;
}

/** A modal form, open for as long as it is rendered. A stray click outside leaves what it holds alone. */
export function Dialog(props: Props) {
  const { title, description, confirm, danger, wide, action, onConfirm, onClose, children } = props;
  return (
    <Base.Root open disablePointerDismissal onOpenChange={onClose}>
      <Base.Portal>
        <Backdrop />
        <Base.Popup
          className={clsx(
            "popup fixed inset-x-4 top-[12dvh] mx-auto max-h-[80dvh] overflow-y-auto rounded-xl",
            wide ? "max-w-2xl" : "max-w-md",
          )}
        >
          <form
            onSubmit={(event) => {
              event.preventDefault();
              // React events cross portals, and this may be rendered inside another form.
              event.stopPropagation();
              onConfirm?.(new FormData(event.currentTarget));
            }}
          >
            <div className="space-y-4 p-5">
              <div className="wrap-anywhere">
                <Base.Title className="text-lg font-semibold">{title}</Base.Title>
                {description && <Base.Description className="mt-1 text-soft">{description}</Base.Description>}
              </div>
              {children}
              {action?.error && <Callout tone="danger" title={action.error.message} />}
            </div>
            <div className="flex justify-end gap-2 border-t bg-sunken px-5 py-3">
              <Button onClick={onClose}>{confirm ? "Cancel" : "Done"}</Button>
              {confirm && (
                <Button type="submit" variant={danger ? "danger" : "primary"} busy={action?.isPending}>
                  {confirm}
                </Button>
              )}
            </div>
          </form>
        </Base.Popup>
      </Base.Portal>
    </Base.Root>
  );
}
