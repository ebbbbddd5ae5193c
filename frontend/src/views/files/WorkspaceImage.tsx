import { useQuery } from "@tanstack/react-query";
import { dataUrl, download } from "@/gateway/transfer";
import { filesAt } from "@/shell/addresses";
import { MissingImage, type Surroundings } from "@/text/Markdown";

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

/** Make the relative links and images of some Markdown lead into a session's workspace. */
export function workspaceOf(sessionId: string, from = ""): Surroundings {
  return {
    from,
    href: (path) => filesAt(sessionId, path),
    image: (path, alt) => <WorkspaceImage sessionId={sessionId} path={path} alt={alt} />,
  };
}
