import { useEffect, useState } from "preact/hooks";
import { get, read, textOf } from "../../api/client";
import type { ExplainedKey, Explanation, Role } from "../../api/openapi";
import { type DocId, nameOf } from "../../api/types";
import { watch } from "../../api/watch";
import { t } from "../../i18n";
import { docHref, param, setParams, useFilter } from "../../state/route";
import { mayThroughout } from "../../state/session";
import { Badge, Button, Check, Code, Filter, Segments, matcher } from "../../ui/controls";
import { Dialog, openDialog } from "../../ui/dialogs";
import { useLoad, useThrottledCounter } from "../../ui/hooks";
import { Await } from "../../ui/notices";
import { LongTable, Table } from "../../ui/Table";
import { Clipped, Value } from "../../ui/Value";
import { SchemaEditor } from "../releases/SchemaEditor";
import { documentOf } from "./profiles";
import { type Snippet, snippetsFor } from "./snippets";

const outputs = ["yaml", "json", "properties", "env", "dotenv", "docker"];

function showOverridden({ key, overrides }: ExplainedKey) {
  return openDialog((close) => (
    <Dialog title={t("Values that {key} overrides", { key })} action={t("Close")} onSubmit={close} onDismiss={close}>
      <Table
        label={key}
        items={overrides}
        keyOf={nameOf}
        empty=""
        columns={[
          { title: t("Document"), cell: nameOf },
          { title: t("Value"), class: "mono", cell: ({ value }) => <Value name={key} value={value} /> },
        ]}
      />
    </Dialog>
  ));
}

function Origins({
  namespace,
  keys,
  filter,
  revealed,
}: {
  namespace: string;
  keys: ExplainedKey[];
  filter: string;
  revealed: boolean;
}) {
  const matches = matcher(filter);
  const origin = (item: ExplainedKey) => (
    <>
      <a class="clipped" href={docHref(item, "keys", { filter: item.key })}>
        {item.namespace === namespace ? item.dataId : nameOf(item)}
      </a>
      {item.overrides.length > 0 && (
        <Button
          kind="quiet"
          icon="layers"
          label={t("Values that {key} overrides", { key: item.key })}
          onClick={() => showOverridden(item)}
        />
      )}
    </>
  );
  return (
    <LongTable
      label={t("Merged keys")}
      items={keys.filter((item) => matches(item.key, item.value, item.dataId))}
      keyOf={({ key }) => key}
      empty={t("Nothing matches.")}
      columns={[
        { title: t("Key"), class: "mono", cell: ({ key }) => <Clipped text={key} /> },
        {
          title: t("Value"),
          class: "mono",
          cell: ({ key, value, removed }) =>
            removed ? <Badge tone="bad">{t("removed")}</Badge> : <Value name={key} value={value} revealed={revealed} />,
        },
        { title: t("Comes from"), width: "minmax(7rem, 0.7fr)", cell: origin },
      ]}
    />
  );
}

function Output({ path, format, changes }: { path: string[]; format: string; changes: number }) {
  // The server's own text is shown, since parsing JSON here would round large integers.
  const loaded = useLoad(async () => textOf(await read(path, { format })), [changes]);
  return (
    <Await loaded={loaded}>
      {(text) => (
        <div class="output">
          <Code label={format} text={text} />
        </div>
      )}
    </Await>
  );
}

function Snippets({ snippets }: { snippets: Snippet[] }) {
  const chosen = snippets.find(({ name }) => name === param("client")) ?? snippets[0];
  if (!chosen) return null;
  return (
    <section class="stack snippets" aria-label={t("Read it from a program")}>
      <div class="toolbar">
        <h2>{t("Read it from a program")}</h2>
        <Segments
          label={t("Client")}
          value={chosen.name}
          onValue={(client) => setParams({ client })}
          options={snippets.map(({ name }) => [name, name])}
        />
      </div>
      <Code label={chosen.name} text={chosen.text} />
      {chosen.note && <small>{t(chosen.note)}</small>}
    </section>
  );
}

export function MergedView({
  namespace,
  profiles,
  documents,
}: {
  namespace: string;
  profiles: string[];
  documents: DocId[];
}) {
  const path = ["config", namespace, profiles.join()];
  const [changes, noteChange] = useThrottledCounter();
  const loaded = useLoad(() => get<Explanation>(path, { explain: "true" }), [changes]);
  const answered = !!(loaded.data ?? loaded.error);
  useEffect(
    () => (answered ? watch({ view: `${namespace}/${profiles.join()}` }, loaded.data?.version, noteChange) : undefined),
    [answered],
  );
  const [filter, setFilter] = useFilter();
  const [revealed, setRevealed] = useState(false);
  const format = [...outputs, "schema"].find((name) => name === param("as")) ?? "";
  // A view's schema requires a role on the whole of each namespace that the view uses.
  const mayAll = (role: Role) =>
    profiles.every((profile) => mayThroughout(role, documentOf(namespace, profile, []).namespace));
  const schemaName = `${namespace}/${profiles.map((profile) => (profile.startsWith(`${namespace}~`) ? profile.slice(namespace.length + 1) : profile)).join()}`;
  const schemaOption: [string, string] = ["schema", t("Schema")];
  return (
    <Await loaded={loaded}>
      {({ keys }) => (
        <>
          <div class="toolbar">
            <Segments
              label={t("View")}
              value={format}
              onValue={(as) => setParams({ as })}
              options={[
                ["", t("Keys")],
                ...outputs.map((name): [string, string] => [name, name]),
                ...(mayAll("reader") ? [schemaOption] : []),
              ]}
            />
            {!format && (
              <>
                <Filter label={t("Filter keys and values")} value={filter} onValue={setFilter} />
                <span class="spacer" />
                <Check value={revealed} onValue={setRevealed}>
                  {t("Show secrets")}
                </Check>
              </>
            )}
          </div>
          {format === "schema" ? (
            <SchemaEditor kind="view" name={schemaName} path={[...path, "schema"]} editable={mayAll("admin")} />
          ) : format ? (
            <Output key={format} path={path} format={format} changes={changes} />
          ) : (
            <Origins namespace={namespace} keys={keys} filter={filter} revealed={revealed} />
          )}
          <Snippets
            snippets={snippetsFor(
              namespace,
              profiles,
              documentOf(namespace, profiles.at(-1) ?? "", [...documents, ...keys]),
            )}
          />
        </>
      )}
    </Await>
  );
}
