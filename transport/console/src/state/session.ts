import { signal } from "@preact/signals";
import type { Caller, Role } from "../api/openapi";
import type { DocId } from "../api/types";
import { persistent } from "./storage";

/** A login that has ended keeps its name, so that the page and its drafts stay while the user logs in again. */
export const login = persistent<{ name: string; token?: string }>("login");
export const me = signal<Caller>();

export const roles: Role[] = ["reader", "editor", "admin"];

function scopesOf(role: Role) {
  return (me.value?.grants ?? [])
    .filter((grant) => roles.indexOf(grant.role) >= roles.indexOf(role))
    .flatMap((grant) => grant.scopes);
}

// These checks only choose what to show. The server decides what is allowed.
export const may = (role: Role, { namespace, dataId }: DocId) =>
  scopesOf(role).some((scope) => ["*", `${namespace}/*`, `${namespace}/${dataId}`].includes(scope));
export const mayThroughout = (role: Role, namespace: string) => may(role, { namespace, dataId: "*" });
export const maySomewhere = (role: Role, namespace?: string) =>
  scopesOf(role).some((scope) => !namespace || scope === "*" || scope.startsWith(`${namespace}/`));
export const isSuperuser = () => scopesOf("admin").includes("*");
