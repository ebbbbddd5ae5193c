import { CSPProvider } from "@base-ui/react/csp-provider";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { startConnection } from "./gateway/connection";
import { queryClient } from "./gateway/queries";
import { App } from "./shell/App";
import { followTheme } from "./shell/theme";
import { resendOutbox } from "./state/outbox";
import { ignoreRepeatedPresses } from "./ui/presses";
import { Toasts } from "./ui/Toasts";
import "./styles.css";

followTheme();
ignoreRepeatedPresses();
startConnection();
resendOutbox();

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <CSPProvider disableStyleElements>
      <QueryClientProvider client={queryClient}>
        <App />
        <Toasts />
      </QueryClientProvider>
    </CSPProvider>
  </StrictMode>,
);
