// @vitest-environment happy-dom
import { renderHook } from "@testing-library/react";
import { expect, test } from "vitest";
import { matchRoute, useRouter } from "wouter";
import { routes, sidebarLinks } from "./discovery";

const repeated = (items: string[]) => items.filter((item, index) => items.indexOf(item) !== index);

test("each sidebar link leads to exactly one route", () => {
  const { parser } = renderHook(useRouter).result.current;
  expect(sidebarLinks).not.toEqual([]);
  for (const { href } of sidebarLinks) {
    const matching = routes.filter(({ path }) => matchRoute(parser, path, href)[0]);
    expect(matching, href).toHaveLength(1);
  }
});

test("no two views take the same path or the same place in the sidebar", () => {
  expect(repeated(routes.map(({ path }) => path))).toEqual([]);
  expect(repeated(sidebarLinks.map(({ section, order }) => `${section} ${order}`))).toEqual([]);
});
