import { Dialog } from "@base-ui/react/dialog";
import { Suspense, useEffect, useState } from "react";
import { optional } from "@/gateway/parts";
import { Backdrop } from "@/ui/Dialog";
import { ConnectionBanner } from "./ConnectionBanner";
import { OpenDrawerContext } from "./Page";
import { Routes } from "./Routes";
import { Sidebar } from "./Sidebar";
import { TourBanner } from "./TourBanner";
import { useRuntimeStream } from "./useRuntimeStream";

const Palette = optional(() => import("./Palette"));

export function Shell() {
  const [drawerOpen, setDrawerOpen] = useState(false);
  const tourStep = useRuntimeStream();
  const [paletteOpen, setPaletteOpen] = useState(false);
  useEffect(() => {
    function onKey(event: KeyboardEvent) {
      if (event.key !== "k" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      setPaletteOpen((open) => !open);
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  function openPalette() {
    setDrawerOpen(false);
    setPaletteOpen(true);
  }

  return (
    <div className="flex h-full">
      <a href="#main" className="popup fixed top-2 left-2 z-50 px-3 py-2 not-focus:sr-only">
        Skip to the content
      </a>
      <div className="w-60 shrink-0 max-md:hidden">
        <Sidebar openPalette={openPalette} />
      </div>
      <Dialog.Root open={drawerOpen} onOpenChange={setDrawerOpen}>
        <Dialog.Portal>
          <Backdrop />
          <Dialog.Popup
            aria-label="Navigation"
            onClick={({ target }) => (target as Element).closest("a") && setDrawerOpen(false)}
            className="fixed inset-y-0 left-0 w-72 border-r bg-canvas transition outline-none data-ending-style:-translate-x-full data-starting-style:-translate-x-full"
          >
            <Sidebar openPalette={openPalette} />
          </Dialog.Popup>
        </Dialog.Portal>
      </Dialog.Root>
      <Suspense>{paletteOpen && <Palette onClose={() => setPaletteOpen(false)} />}</Suspense>
      <main
        id="main"
        tabIndex={-1}
        className="flex min-w-0 flex-1 flex-col overflow-hidden bg-surface outline-none md:my-2 md:mr-2 md:rounded-xl md:border md:shadow-control"
      >
        <ConnectionBanner />
        {tourStep && <TourBanner step={tourStep} />}
        <OpenDrawerContext value={() => setDrawerOpen(true)}>
          <Routes />
        </OpenDrawerContext>
      </main>
    </div>
  );
}
