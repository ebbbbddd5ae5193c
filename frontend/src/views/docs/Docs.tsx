import clsx from "clsx";
import { BookOpen } from "lucide-react";
import { Fragment, useEffect, useMemo, useRef, useState } from "react";
import { Link, useLocation } from "wouter";
import { useLocationProperty } from "wouter/use-browser-location";
import { useRead } from "@/gateway/queries";
import type { DocumentEntry } from "@/protocol/generated";
import { docsAt } from "@/shell/addresses";
import { Page } from "@/shell/Page";
import { Markdown, SurroundingsContext } from "@/text/Markdown";
import { SearchBox } from "@/ui/Field";
import { Picker } from "@/ui/Menu";
import { Empty, Loaded } from "@/ui/States";
import { anchorOf, Matches } from "./Matches";

const FRONT_PAGE = "dashboard.md";

const RECIPES = "cookbook/";

/** Where a page lies in the repository, which its links are relative to. */
const fileOf = (path: string): string => (path.startsWith(RECIPES) ? path : `docs/${path}`);

function partOf(path: string): string {
  if (path.startsWith("guide-")) return "Guides";
  return path.startsWith(RECIPES) ? "Cookbook" : "Reference";
}

export default function Docs() {
  const list = useRead("docs.list", {});
  const [address, navigate] = useLocation();
  const [query, setQuery] = useState("");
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
            <div className="grid grid-cols-1 gap-x-10 gap-y-5 lg:grid-cols-[12rem_minmax(0,48rem)]">
              <div className="flex flex-col gap-3 self-start lg:sticky lg:top-7">
                <SearchBox label="Search the docs" value={query} onChange={setQuery} />
                <Picker
                  label="Page"
                  className="lg:hidden"
                  value={path}
                  choices={documents.map((each) => ({ value: each.path, label: each.title }))}
                  onChange={(chosen) => {
                    setQuery("");
                    navigate(docsAt(chosen));
                  }}
                />
                <Contents documents={documents} current={path} onOpen={() => setQuery("")} />
              </div>
              {query.trim() ? (
                <Matches query={query} onOpen={() => setQuery("")} />
              ) : (
                <Article path={path} documents={documents} />
              )}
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

function Contents({
  documents,
  current,
  onOpen,
}: {
  documents: DocumentEntry[];
  current: string;
  onOpen(): void;
}) {
  return (
    <nav aria-label="Pages" className="max-h-[calc(100dvh-11rem)] space-y-px overflow-y-auto max-lg:hidden">
      {documents.map(({ path, title }) => (
        <Fragment key={path}>
          {path === documents.find((each) => partOf(each.path) === partOf(path))?.path && (
            <p className="px-2.5 pt-4 pb-1 text-xs font-medium text-muted first:pt-1">{partOf(path)}</p>
          )}
          <Link
            onClick={onOpen}
            href={docsAt(path)}
            aria-current={path === current ? "page" : undefined}
            className={clsx(
              "block rounded-md px-2.5 py-1.5 -outline-offset-2",
              path === current ? "bg-selected font-medium" : "text-soft hover:bg-hover",
            )}
          >
            {title}
          </Link>
        </Fragment>
      ))}
    </nav>
  );
}

function Article({ path, documents }: { path: string; documents: DocumentEntry[] }) {
  const surroundings = useMemo(
    () => ({
      from: fileOf(path),
      // The manual also links to files of the repository, which the server does not offer.
      href: (target: string) => {
        const linked = documents.find((each) => fileOf(each.path) === target);
        return linked ? docsAt(linked.path) : null;
      },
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
