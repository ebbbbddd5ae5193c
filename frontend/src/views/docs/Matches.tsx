import { SearchX } from "lucide-react";
import { Link } from "wouter";
import { useRead } from "@/gateway/queries";
import { docsAt } from "@/shell/addresses";
import { Empty, Loaded } from "@/ui/States";

const MAX_QUERY_CHARS = 200;

/** As GitHub makes it, since the manual's links must work there too. */
export const anchorOf = (heading: string): string =>
  `#${heading
    .toLowerCase()
    .replaceAll(/[^\w -]/g, "")
    .replaceAll(" ", "-")}`;

export function Matches({ query, onOpen }: { query: string; onOpen(): void }) {
  const found = useRead("docs.search", { query: query.slice(0, MAX_QUERY_CHARS) }, { keep: true });
  return (
    <Loaded query={found}>
      {({ matches }) =>
        matches.length ? (
          <ul aria-label="Matches" className="card divide-y self-start">
            {matches.map(({ path, title, heading, excerpt }) => (
              <li key={path + heading + excerpt}>
                <Link href={docsAt(path) + anchorOf(heading)} className="row-link" onClick={onOpen}>
                  <div className="min-w-0 wrap-anywhere">
                    <p className="font-medium">
                      {heading !== title && <span className="font-normal text-muted">{title} › </span>}
                      {heading}
                    </p>
                    <p className="text-soft">
                      <Marked text={excerpt} query={query} />
                    </p>
                  </div>
                </Link>
              </li>
            ))}
          </ul>
        ) : (
          <Empty icon={SearchX} title="Nothing matches">
            Try fewer words.
          </Empty>
        )
      }
    </Loaded>
  );
}

function Marked({ text, query }: { text: string; query: string }) {
  const words = query
    .trim()
    .replaceAll(/[^\w\s]/g, "\\$&")
    .split(/\s+/);
  return text.split(new RegExp(`(${words.join("|")})`, "i")).map((piece, place) =>
    place % 2 ? (
      // biome-ignore lint/suspicious/noArrayIndexKey: the pieces hold no state
      <mark key={place} className="rounded-xs bg-warning-tint font-medium text-ink">
        {piece}
      </mark>
    ) : (
      piece
    ),
  );
}
