import { failedWith } from "../../api/client";
import { contentAt, historyOf, keyChanges } from "../../api/documents";
import type { Version } from "../../api/openapi";
import { type DocId, hasKeys, nameOf } from "../../api/types";
import { t } from "../../i18n";
import { publish } from "../../publish/PublishDialog";
import { docHref, param, setParams } from "../../state/route";
import { Changes } from "../../ui/Changes";
import { Badge, Button, Select, Time } from "../../ui/controls";
import { useAction, useLoad } from "../../ui/hooks";
import { Await, Empty, Notice, Problem } from "../../ui/notices";
import type { OpenDocument } from "./useDocument";

const labelOf = (version?: Version) =>
  version ? t("Version {version}", { version: version.version }) : t("Nothing earlier");

function Between({ doc, from, to }: { doc: DocId; from?: Version; to: Version }) {
  const textAt = async (at?: Version) => (!at || at.deleted ? "" : (await contentAt(doc, at.version)).text);
  const loaded = useLoad(
    () => Promise.all([textAt(from), textAt(to), keyChanges(doc, { from: from?.version, to: to.version })]),
    [],
  );
  return (
    <Await loaded={loaded}>
      {([before, after, keys]) => (
        <Changes
          before={before}
          after={after}
          labels={[labelOf(from), labelOf(to)]}
          formats={[from?.format, to.format]}
          keys={hasKeys(to.format) ? keys : undefined}
        />
      )}
    </Await>
  );
}

function Versions({ doc, live, editable, accept, versions }: OpenDocument & { versions: Version[] }) {
  const named = (name: string) => versions.find(({ version }) => String(version) === param(name));
  const to = named("to") ?? versions[0];
  const { error, run } = useAction();
  if (!to) return <Empty title={t("This document has no history yet")} />;
  const from = named("from") ?? versions.find(({ version }) => version < to.version);
  const options = versions.map((version): [string, string] => [String(version.version), labelOf(version)]);
  const rollBack = ({ version }: Version) =>
    run(async () => {
      const title = t("Roll {name} back to version {version}", { name: nameOf(doc), version });
      const outcome = await publish({
        doc,
        base: live,
        next: await contentAt(doc, version),
        title,
        message: t("Roll back to version {version}", { version }),
      });
      if (outcome?.published) setParams({ from: undefined, to: undefined });
      accept(outcome?.published);
    });
  return (
    <div class="history">
      <ol class="versions card" aria-label={t("Versions")}>
        {versions.map((version, i) => (
          <li key={version.version} class={version === to ? "chosen" : ""}>
            <a href={docHref(doc, "history", { to: version.version })} aria-current={version === to}>
              <span class="row">
                <strong>{labelOf(version)}</strong>
                {version.deleted ? (
                  <Badge tone="bad">{t("Deleted")}</Badge>
                ) : (
                  i === 0 && <Badge tone="accent">{t("current")}</Badge>
                )}
              </span>
              {version.message && <span class="message">{version.message}</span>}
              <small>
                {version.author} · <Time of={version.time} />
              </small>
            </a>
            {editable && i > 0 && !version.deleted && (
              <Button
                kind="quiet"
                icon="undo"
                label={t("Roll back to version {version}", { version: version.version })}
                onClick={() => rollBack(version)}
              />
            )}
          </li>
        ))}
      </ol>
      <div class="stack fill">
        <div class="toolbar">
          <Select
            label={t("From version")}
            value={String(from?.version ?? "")}
            onValue={(version) => setParams({ from: version, to: to.version })}
            options={from ? options : [["", labelOf()], ...options]}
          />
          <span aria-hidden="true">→</span>
          <Select
            label={t("To version")}
            value={String(to.version)}
            onValue={(version) => setParams({ from: from?.version, to: version })}
            options={options}
          />
          <span class="spacer" />
          {editable && to !== versions[0] && !to.deleted && (
            <Button icon="undo" onClick={() => rollBack(to)}>
              {t("Roll back to this version")}
            </Button>
          )}
        </div>
        {["from", "to"].some((name) => param(name) && !named(name)) && (
          <Notice tone="warn">{t("The version that the link names is not kept.")}</Notice>
        )}
        <Problem error={error} />
        <Between key={`${from?.version} ${to.version}`} doc={doc} from={from} to={to} />
      </div>
    </div>
  );
}

export function HistoryTab(opened: OpenDocument) {
  const none = (error: unknown) => {
    if (failedWith(error, "not_found")) return [];
    throw error;
  };
  const loaded = useLoad(() => historyOf(opened.doc).catch(none), [opened.live]);
  return <Await loaded={loaded}>{(versions) => <Versions {...opened} versions={versions} />}</Await>;
}
