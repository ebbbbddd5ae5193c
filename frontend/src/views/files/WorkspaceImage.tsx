import { useQuery } from "@tanstack/react-query";
import { dataUrl, download } from "@/gateway/transfer";
import { filesAt } from "@/shell/addresses";
import { MissingImage, type Surroundings } from "@/text/Markdown";
import { withinWorkspace } from "@/text/paths";

const MAX_IMAGE_BYTES = 20_000_000;

export function WorkspaceImage({ sessionId, path, alt }: { sessionId: string; path: string; alt: string }) {
  const { data, error } = useQuery({
    queryKey: ["workspace.image", sessionId, path],
    // A data: address has no origin, so an SVG stays harmless even when it is opened in a tab of its own.
    queryFn: async () => dataUrl(await download(sessionId, path, MAX_IMAGE_BYTES)),
  });
  if (error) return <MissingImage alt={alt || path} />;
  return data ? <img src={data} alt={alt} className="inline-block max-w-full rounded-md" /> : null;
}

/** Make the links and images of some Markdown lead into a session's workspace, which is at `root`. */
export function workspaceOf(sessionId: string, root: string, from = ""): Surroundings {
  return {
    from,
    href: (path) => filesAt(sessionId, withinWorkspace(root, path)),
    image: (path, alt) => (
      <WorkspaceImage sessionId={sessionId} path={withinWorkspace(root, path)} alt={alt} />
    ),
  };
}
