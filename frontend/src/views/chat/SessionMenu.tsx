import { Download, FileText, GitFork } from "lucide-react";
import { navigate } from "wouter/use-browser-location";
import { useAction, useOnce } from "@/gateway/queries";
import { exportSession, save } from "@/gateway/transfer";
import type { SessionInfo } from "@/protocol/generated";
import { chatAt } from "@/shell/addresses";
import { SessionActions } from "@/shell/SessionActions";
import { MenuItem } from "@/ui/Menu";
import { notifyFailure } from "@/ui/Toasts";

const EXTENSIONS = { markdown: "md", jsonl: "jsonl" };

export function useFork() {
  return useAction("session.fork", { onSuccess: (fork) => navigate(chatAt(fork.session_id)) });
}

export function SessionMenu({ session }: { session: SessionInfo }) {
  const { session_id } = session;
  const fork = useFork();
  const download = useOnce({
    mutationFn: async (format: keyof typeof EXTENSIONS) =>
      save(`${session_id}.${EXTENSIONS[format]}`, await exportSession(session_id, format)),
    onError: notifyFailure,
  });
  return (
    <SessionActions session={session}>
      <MenuItem icon={GitFork} onClick={() => fork.mutate({ session_id })}>
        Fork
      </MenuItem>
      <MenuItem icon={FileText} onClick={() => download.mutate("markdown")}>
        Export as Markdown
      </MenuItem>
      <MenuItem icon={Download} onClick={() => download.mutate("jsonl")}>
        Export as JSON Lines
      </MenuItem>
    </SessionActions>
  );
}
