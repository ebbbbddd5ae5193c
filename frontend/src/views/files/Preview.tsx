import { FileQuestionMark } from "lucide-react";
import { use, useMemo } from "react";
import { useRead } from "@/gateway/queries";
import { Code, extensionOf } from "@/text/Code";
import { size } from "@/text/format";
import { Markdown, SurroundingsContext } from "@/text/Markdown";
import { Empty, Loaded } from "@/ui/States";
import { Table } from "@/ui/Table";
import { rowsOf } from "./sheet";
import { WorkspaceImage } from "./WorkspaceImage";

const IMAGES = ["png", "jpg", "jpeg", "gif", "webp", "avif", "bmp", "svg"];
const MAX_ROWS = 200;
const MAX_COLUMNS = 50;

interface Props {
  sessionId: string;
  path: string;
}

/** HTML is shown as its source, and SVG only as an image, in which no script runs. */
export function Preview({ sessionId, path }: Props) {
  const isImage = IMAGES.includes(extensionOf(path));
  const file = useRead("workspace.read", { session_id: sessionId, path }, { enabled: !isImage });
  if (isImage) {
    return (
      <div className="p-4 text-center">
        <WorkspaceImage sessionId={sessionId} path={path} alt={path} />
      </div>
    );
  }
  return (
    <Loaded query={file}>
      {({ text, encoding, truncated, size_bytes: bytes }) =>
        text === null || text === "" ? (
          <Empty icon={FileQuestionMark} title={text === null ? "No preview" : "This file is empty"}>
            {text === null
              ? `It is ${size(bytes)}, and is not text. Download it to open it.`
              : "Ask the agent to fill it."}
          </Empty>
        ) : (
          <div className="space-y-3 p-4">
            {truncated && (
              <p className="text-xs text-muted">
                This is the beginning of {size(bytes)}. Download it for the rest.
              </p>
            )}
            {!encoding?.startsWith("utf-8") && <p className="text-xs text-muted">Read as {encoding}.</p>}
            <Text path={path} text={text} />
          </div>
        )
      }
    </Loaded>
  );
}

function Text({ path, text }: { path: string; text: string }) {
  const workspace = use(SurroundingsContext);
  const surroundings = useMemo(() => workspace && { ...workspace, from: path }, [workspace, path]);
  switch (extensionOf(path)) {
    case "csv":
    case "tsv":
      return <Sheet text={text} />;
    case "md":
    case "markdown":
      return (
        <SurroundingsContext value={surroundings}>
          <Markdown text={text} />
        </SurroundingsContext>
      );
    default:
      return <Code text={text} language={extensionOf(path)} />;
  }
}

function Sheet({ text }: { text: string }) {
  const [head = [], ...rows] = useMemo(() => rowsOf(text), [text]);
  const cells = (row: string[], Cell: "th" | "td") =>
    row.slice(0, MAX_COLUMNS).map((cell, column) => (
      // biome-ignore lint/suspicious/noArrayIndexKey: a cell is known by its place
      <Cell key={column} className="whitespace-pre tabular-nums">
        {cell}
      </Cell>
    ));
  return (
    <>
      <Table>
        <thead>
          <tr>{cells(head, "th")}</tr>
        </thead>
        <tbody>
          {rows.slice(0, MAX_ROWS).map((row, place) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: a row is known by its place
            <tr key={place}>{cells(row, "td")}</tr>
          ))}
        </tbody>
      </Table>
      {(rows.length > MAX_ROWS || head.length > MAX_COLUMNS) && (
        <p className="text-xs text-muted">
          At most {MAX_ROWS} rows and {MAX_COLUMNS} columns are shown. Download it for the rest.
        </p>
      )}
    </>
  );
}
