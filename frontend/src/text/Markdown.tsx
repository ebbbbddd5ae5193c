import { ImageOff, Square, SquareCheck } from "lucide-react";
import { createContext, lazy, memo, type ReactNode, Suspense, use } from "react";
import ReactMarkdown, { type Components, type ExtraProps, type Options } from "react-markdown";
import { Link } from "wouter";
import { Table } from "@/ui/Table";
import { blocksOf } from "./blocks";
import { Code, CodeBlock } from "./Code";
import { readGfm } from "./gfm";
import { resolvePath } from "./paths";
import { withMathsMarked } from "./tex";

/** Parsing blocks the page, so longer text is shown as it is. */
const MAX_PARSED_CHARS = 200_000;
const WEB_ADDRESS = /^(https?:\/\/|mailto:)/i;

/** What relative addresses mean around a piece of Markdown. Without it, they are plain text. */
export interface Surroundings {
  /** The file that they are relative to. */
  from: string;
  /** The dashboard's own address for a file, if it has one. */
  href(path: string): string | null;
  image?(path: string, alt: string): ReactNode;
}

export const SurroundingsContext = createContext<Surroundings | null>(null);

type Node = NonNullable<ExtraProps["node"]>["children"][number];

function textOf(node: Node | undefined): string {
  if (node?.type === "element") return node.children.map(textOf).join("");
  return node?.type === "text" ? node.value : "";
}

function Anchor({ href = "", children }: { href?: string; children?: ReactNode }) {
  const around = use(SurroundingsContext);
  if (WEB_ADDRESS.test(href)) {
    return (
      <a href={href} title={href} target="_blank" rel="noreferrer noopener" className="link">
        {children}
      </a>
    );
  }
  const hash = /#.*/.exec(href)?.[0] ?? "";
  const path = around && (hash && hash === href ? around.from || null : resolvePath(around.from, href));
  const target = path !== null && around?.href(path);
  if (!target) return children;
  return (
    <Link href={target + hash} className="link">
      {children}
    </Link>
  );
}

/** Fetching an address that a model chose could carry a secret away, so only local files are shown. */
function Picture({ src, alt = "" }: { src?: unknown; alt?: string }) {
  const around = use(SurroundingsContext);
  const path = around && resolvePath(around.from, String(src ?? ""));
  return path && around.image ? around.image(path, alt) : <MissingImage alt={alt} />;
}

export function MissingImage({ alt }: { alt: string }) {
  return (
    <span className="inline-flex items-center gap-1.5 rounded-md border border-dashed border-edge px-2 py-0.5 text-xs text-muted">
      <ImageOff className="size-3.5" />
      {alt ? `Image not shown: ${alt}` : "Image not shown"}
    </span>
  );
}

function Fenced({ node }: ExtraProps) {
  const code = node?.children[0];
  return <CodeBlock text={textOf(code).replace(/\n$/, "")} language={languageOf(code)} />;
}

function languageOf(code: Node | undefined): string | undefined {
  return /language-(\w+)/.exec(code?.type === "element" ? String(code.properties.className) : "")?.[1];
}

const COMPONENTS: Components = {
  a: Anchor,
  img: Picture,
  pre: Fenced,
  table: ({ children }) => <Table>{children}</Table>,
  input({ checked }) {
    const Box = checked ? SquareCheck : Square;
    return <Box role="img" aria-label={checked ? "Done" : "To do"} className="mr-1 inline text-muted" />;
  },
};

function Plain({ text }: { text: string }) {
  return (
    <ReactMarkdown remarkPlugins={[readGfm]} components={COMPONENTS}>
      {text}
    </ReactMarkdown>
  );
}

const WithMaths = lazy(async () => {
  const maths = await import("./maths").catch(() => null);
  if (!maths) return { default: Plain };
  const formula = (code: Node | undefined, shown: boolean) => ({
    className: shown ? "overflow-x-auto overflow-y-hidden py-1 *:my-0!" : undefined,
    ref: (element: HTMLElement | null) => void (element && maths.drawFormula(element, textOf(code), shown)),
  });
  const plugins: Options["remarkPlugins"] = [readGfm, [...maths.readMaths]];
  const components: Components = {
    ...COMPONENTS,
    code: ({ node, children }) =>
      languageOf(node) === "math" ? <span {...formula(node, false)} /> : <code>{children}</code>,
    pre: ({ node }) =>
      languageOf(node?.children[0]) === "math" ? (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and a keyboard must be able to scroll it
        <div tabIndex={0} {...formula(node?.children[0], true)} />
      ) : (
        <Fenced node={node} />
      ),
  };
  return {
    default: ({ text }: { text: string }) => (
      <ReactMarkdown remarkPlugins={plugins} components={components}>
        {text}
      </ReactMarkdown>
    ),
  };
});

const Parsed = memo(function Parsed({ text }: { text: string }) {
  const marked = withMathsMarked(text);
  if (marked === null) return <Plain text={text} />;
  return (
    <Suspense fallback={<Plain text={text} />}>
      <WithMaths text={marked} />
    </Suspense>
  );
});

/** Text that stops anywhere, with what it left open closed. Only a reply that is being written needs it. */
const Unfinished = lazy(async () => {
  const close = await import("remend").then(
    (module) => module.default,
    () => String,
  );
  return { default: ({ text }: { text: string }) => <Parsed text={close(text)} /> };
});

/** Untrusted Markdown. HTML in it stays text, and nothing in it makes the browser fetch or run anything. */
export const Markdown = memo(function Markdown({ text, streaming }: { text: string; streaming?: boolean }) {
  if (text.length > MAX_PARSED_CHARS) return <Code text={text} wrap />;
  // While it grows, only its last block is parsed again. In the end it is read whole, for its footnotes.
  const blocks = streaming ? blocksOf(text) : [text];
  return (
    <div className="prose">
      {blocks.map((block, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: blocks are only ever added at the end
        <Suspense key={index} fallback={<Parsed text={block} />}>
          {streaming && index === blocks.length - 1 ? <Unfinished text={block} /> : <Parsed text={block} />}
        </Suspense>
      ))}
    </div>
  );
});
