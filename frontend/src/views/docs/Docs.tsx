import clsx from "clsx";
import { BookOpen } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";
import { Link, useLocation } from "wouter";
import { useLocationProperty } from "wouter/use-browser-location";
import { useRead } from "@/gateway/queries";
import type { DocumentEntry } from "@/protocol/generated";
import { docsAt } from "@/shell/addresses";
import { Page } from "@/shell/Page";
import { Markdown, SurroundingsContext } from "@/text/Markdown";
import { Picker } from "@/ui/Menu";
import { Empty, Loaded } from "@/ui/States";

const FRONT_PAGE = "dashboard.md";

/** As GitHub makes it, since the manual's links must work there too. */
const anchorOf = (heading: string): string =>
  `#${heading
    .toLowerCase()
    .replaceAll(/[^\w -]/g, "")
    .replaceAll(" ", "-")}`;

export default function Docs() {
  const list = useRead("docs.list", {});
  const [address, navigate] = useLocation();
  const documents = list.data?.documents ?? [];
  const asked = address.replace(/^\/docs\/?/, "");
  const front = (documents.find((each) => each.path === FRONT_PAGE) ?? documents[0])?.path;
  const path = asked ? `${asked}.md` : front;
  const title = documents.find((each) => each.path === path)?.title;
  return (
    <Page
      key={path}
      wide
      title={title ?? "Docs"}
      parent={title ? { label: "Docs", href: "/docs" } : undefined}
    >
      <Loaded query={list}>
        {() =>
          path ? (
            <div className="grid gap-x-10 gap-y-5 lg:grid-cols-[12rem_minmax(0,48rem)]">
              <Picker
                label="Page"
                className="lg:hidden"
                value={path}
                choices={documents.map((each) => ({ value: each.path, label: each.title }))}
                onChange={(chosen) => navigate(docsAt(chosen))}
              />
              <Contents documents={documents} current={path} />
              <Article path={path} documents={documents} />
            </div>
          ) : (
            <Empty icon={BookOpen} title="This server has no manual">
              Read the docs folder of the project’s repository instead.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function Contents({ documents, current }: { documents: DocumentEntry[]; current: string }) {
  return (
    <nav
      aria-label="Pages"
      className="sticky top-7 -ml-2.5 max-h-[calc(100dvh-8rem)] space-y-px self-start overflow-y-auto max-lg:hidden"
    >
      {documents.map(({ path, title }) => (
        <Link
          key={path}
          href={docsAt(path)}
          aria-current={path === current ? "page" : undefined}
          className={clsx(
            "block rounded-md px-2.5 py-1.5 -outline-offset-2",
            path === current ? "bg-selected font-medium" : "text-soft hover:bg-hover",
          )}
        >
          {title}
        </Link>
      ))}
    </nav>
  );
}

function Article({ path, documents }: { path: string; documents: DocumentEntry[] }) {
  const surroundings = useMemo(
    () => ({
      from: `docs/${path}`,
      // The manual also links to files of the repository, which the server does not offer.
      href: (target: string) =>
        documents.some((each) => `docs/${each.path}` === target)
          ? docsAt(target.slice("docs/".length))
          : null,
      image: () => null,
    }),
    [path, documents],
  );
  const page = useRead("docs.get", { path });
  const article = useRef<HTMLElement>(null);
  const hash = useLocationProperty(() => location.hash);
  useEffect(() => {
    if (!page.data) return;
    const headings = [...(article.current?.querySelectorAll("h1, h2, h3, h4") ?? [])];
    headings.find((each) => anchorOf(each.textContent) === hash)?.scrollIntoView();
  }, [page.data, hash]);
  return (
    <article ref={article} className="min-w-0">
      <SurroundingsContext value={surroundings}>
        <Loaded query={page}>{({ content }) => <Markdown text={content} />}</Loaded>
      </SurroundingsContext>
    </article>
  );
}
