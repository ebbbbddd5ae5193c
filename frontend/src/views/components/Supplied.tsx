import { SearchX, SquarePen } from "lucide-react";
import { useIsOperator, useRead } from "@/gateway/queries";
import type { ComponentKey } from "@/shell/addresses";
import { Intro } from "@/shell/Page";
import { words } from "@/text/format";
import { Markdown } from "@/text/Markdown";
import { WithInlineCode } from "@/text/WithInlineCode";
import { Badge } from "@/ui/Badge";
import { ButtonLink } from "@/ui/Button";
import { Section } from "@/ui/Section";
import { Empty, Loaded } from "@/ui/States";
import { Table } from "@/ui/Table";
import { type Schema, typeOf } from "../review/arguments";
import { EntryRow } from "./Catalogue";
import { originOf, useEntries } from "./listings";
import { TuneSkill } from "./TuneSkill";

/** A component that came with the runtime, a plugin or an MCP server, and so has no versions here. */
export function Supplied({ id }: { id: ComponentKey }) {
  const isOperator = useIsOperator();
  return (
    <Loaded query={useEntries()}>
      {(entries) => {
        const entry = entries.find((each) => each.kind === id.kind && each.name === id.name);
        if (!entry) {
          return (
            <Empty
              icon={SearchX}
              title={`There is no ${id.kind} of this name`}
              action={<ButtonLink href="/components">See all components</ButtonLink>}
            >
              It may belong to a server that is not connected.
            </Empty>
          );
        }
        return (
          <>
            <Intro
              title={
                <>
                  {id.name}
                  <Badge>{originOf(entry.source)}</Badge>
                  <Badge>{words(id.kind)}</Badge>
                </>
              }
              action={
                id.kind === "agent" ? (
                  <ButtonLink icon={SquarePen} href={`/?${new URLSearchParams({ agent: id.name })}`}>
                    Give it a task
                  </ButtonLink>
                ) : (
                  id.kind === "skill" && isOperator && <TuneSkill key={id.name} name={id.name} />
                )
              }
            >
              <WithInlineCode text={entry.description} />
            </Intro>
            {id.kind === "tool" && <Parameters name={id.name} />}
            {id.kind === "skill" && <Instructions name={id.name} />}
            {id.kind === "environment" && (
              <Section title="Actions" hint="Agents are offered each as a tool.">
                <ul className="card divide-y">
                  {entries
                    .filter((each) => each.source === `environment:${id.name}`)
                    .map((each) => (
                      <EntryRow key={each.name} entry={each} />
                    ))}
                </ul>
              </Section>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

function Parameters({ name }: { name: string }) {
  return (
    <Loaded query={useRead("tool.get", { name })}>
      {({ parameters, mutates }) => {
        const { properties = {}, required = [] } = parameters as Schema;
        return (
          <Section
            title="Arguments"
            hint={mutates ? "A call may change things." : "A call changes nothing itself."}
          >
            <Table>
              <thead>
                <tr>
                  {["Name", "Type", "Default"].map((each) => (
                    <th key={each}>{each}</th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {Object.entries(properties).map(([argument, schema]) => (
                  <tr key={argument}>
                    <td>
                      <p className="font-medium">{argument}</p>
                      <p className="text-muted">{schema.description}</p>
                    </td>
                    <td className="text-soft">{typeOf(schema) ?? "any"}</td>
                    <td className="text-soft">
                      {required.includes(argument)
                        ? "Required"
                        : (JSON.stringify(schema.default) ?? "Optional")}
                    </td>
                  </tr>
                ))}
              </tbody>
            </Table>
          </Section>
        );
      }}
    </Loaded>
  );
}

function Instructions({ name }: { name: string }) {
  return (
    <Loaded query={useRead("skill.get", { name })}>
      {({ body }) => (
        <div className="card p-5">
          <Markdown text={body} />
        </div>
      )}
    </Loaded>
  );
}
