import type { ComponentChildren } from "preact";
import { ApiError } from "../api/client";
import type { Fault, Violation } from "../api/openapi";
import type { ErrorCode, Refusal } from "../api/types";
import { type Phrase, t } from "../i18n";
import { Badge, Button } from "./controls";
import { type Loaded, useTitle } from "./hooks";
import { Table } from "./Table";

export function Notice({
  tone,
  children,
  actions,
}: {
  tone?: "warn" | "bad";
  children: ComponentChildren;
  actions?: ComponentChildren;
}) {
  return (
    <div class={`notice ${tone ?? ""}`} role={tone === "bad" ? "alert" : "status"}>
      <div>{children}</div>
      {actions && <div class="row">{actions}</div>}
    </div>
  );
}

const usualHeadlines: Headlines = {
  unreachable: "The server did not answer.",
  unauthenticated: "The name or the password is wrong.",
  forbidden: "You may not do this.",
  address_refused: "Your address may not read this.",
  not_found: "Not found.",
  invalid_content: "The text is not valid.",
  schema_violation: "It would break a schema.",
  rollout_in_progress: "A rollout of this document is in progress.",
  review_required: "This change needs approval.",
  too_large: "It is too large.",
  overloaded: "Too many requests. Try again in a moment.",
  unavailable: "The cluster is not available. Nothing was changed.",
  outcome_unknown: "The outcome is unknown. It is safe to try again.",
};

function Violations({ violations }: { violations: Violation[] }) {
  return (
    <Table
      label={t("Schema violations")}
      items={violations}
      keyOf={(violation) => Object.values(violation).join()}
      empty=""
      columns={[
        { title: t("Key"), class: "mono wraps", cell: ({ key }) => key || "—" },
        { title: t("Problem"), class: "wraps", cell: ({ problem }) => problem },
        { title: t("Rule"), cell: ({ rule }) => <Badge>{rule}</Badge> },
        {
          title: t("Where"),
          class: "muted wraps",
          cell: ({ document, line }) => [document, line && t("Line {line}", { line })].filter(Boolean).join(" · "),
        },
      ]}
    />
  );
}

type Headlines = Partial<Record<ErrorCode, Phrase>>;

/**
 * The server's detail is in English, so a translated headline goes before it. `headlines` replaces some of the usual
 * ones.
 */
export function Refused({
  code,
  detail,
  violations,
  actions,
  headlines,
}: Refusal & { actions?: ComponentChildren; headlines?: Headlines }) {
  return (
    <>
      <Notice tone="bad" actions={actions}>
        <strong>{t(headlines?.[code] ?? usualHeadlines[code] ?? "The request was refused.")} </strong>
        {/* The detail names whose schema it is, and then lists what the table shows. */}
        {violations ? detail.split(": ", 1) : detail}
      </Notice>
      {violations && <Violations violations={violations} />}
    </>
  );
}

export function Problem({ error, retry, headlines }: { error: unknown; retry?: () => void; headlines?: Headlines }) {
  if (!error) return null;
  const actions = retry && <Button onClick={retry}>{t("Try again")}</Button>;
  if (error instanceof ApiError) return <Refused {...error.refusal} actions={actions} headlines={headlines} />;
  return (
    <Notice tone="bad" actions={actions}>
      {error instanceof Error && error.message}
    </Notice>
  );
}

export const describeFault = ({ line, detail }: Fault) =>
  line ? t("Line {line}: {detail}", { line, detail }) : detail;

export function Await<T>({ loaded, children }: { loaded: Loaded<T>; children: (data: T) => ComponentChildren }) {
  if (loaded.error) return <Problem error={loaded.error} retry={loaded.reload} />;
  return loaded.data === undefined ? <Loading /> : <>{children(loaded.data)}</>;
}

export const Loading = () => <p class="loading">{t("Loading…")}</p>;

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function PageHead({
  title,
  heading,
  about,
  children,
}: {
  title: string;
  heading?: ComponentChildren;
  about?: ComponentChildren;
  children?: ComponentChildren;
}) {
  useTitle(title);
  return (
    <div class="page-head">
      <div>
        <h1>{heading ?? title}</h1>
        {about && <p class="about">{about}</p>}
      </div>
      <div class="row">{children}</div>
    </div>
  );
}
