import { useRead } from "@/gateway/queries";
import type { VersionSummary } from "@/protocol/generated";
import type { VersionKey } from "@/shell/addresses";
import { Diff } from "@/text/Diff";
import { Loaded } from "@/ui/States";

/** What belongs to a version besides its files. */
function declared({ description, mutates, grants }: VersionSummary): Record<string, string> {
  const asked = Object.entries(grants).flatMap(([name, value]) =>
    Array.isArray(value) ? (value.length ? `${name}: ${value.join(", ")}` : []) : value ? name : [],
  );
  return {
    Description: description,
    Effects: mutates === false ? "Only reads" : "May change things",
    Grants: asked.join("; ") || "None",
  };
}

/** All that changes from the version `against` to this one. */
export function VersionDiff({ id, against, split }: { id: VersionKey; against: string; split?: boolean }) {
  const query = useRead("extension.diff", { ...id, against }, { keep: true });
  const versions = useRead("extension.get", { kind: id.kind, name: id.name }).data?.versions;
  const [before, after] = [against, id.digest].map((digest) => {
    const version = versions?.find((each) => each.digest === digest);
    return version && declared(version);
  });
  const changed = before && after ? Object.keys(after).filter((name) => before[name] !== after[name]) : [];
  return (
    <>
      {changed.map((name) => (
        <div key={name} className="card wrap-anywhere">
          <p className="border-b bg-sunken px-3 py-2 font-medium">{name}</p>
          <del className="block bg-danger-tint px-3 py-1.5 no-underline">− {before?.[name]}</del>
          <ins className="block bg-success-tint px-3 py-1.5 no-underline">+ {after?.[name]}</ins>
        </div>
      ))}
      <Loaded query={query}>
        {({ diff }) => (diff || !changed.length) && <Diff diff={diff} split={split} />}
      </Loaded>
    </>
  );
}
