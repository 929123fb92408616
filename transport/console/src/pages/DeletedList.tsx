import { useMemo } from "preact/hooks";
import { contentAt, historyOf } from "../api/documents";
import type { ListedDocument } from "../api/openapi";
import { type DocId, nameOf } from "../api/types";
import { t } from "../i18n";
import { publish } from "../publish/PublishDialog";
import { docHref, go, useFilter } from "../state/route";
import { may } from "../state/session";
import { Button, Filter, Time, matcher } from "../ui/controls";
import { useAction } from "../ui/hooks";
import { Problem } from "../ui/notices";
import { LongTable } from "../ui/Table";
import { Clipped } from "../ui/Value";

/**
 * Publishes the last text again. The change is based on the deletion, so the user is asked before it replaces a
 * document that has been created since.
 */
async function restore(doc: DocId, deletion: ListedDocument) {
  const last = (await historyOf(doc)).find(({ version, deleted }) => !deleted && version < deletion.version);
  if (!last) throw new Error(t("History no longer keeps a text of {name}.", { name: nameOf(doc) }));
  const outcome = await publish({
    doc,
    base: { exists: false, version: deletion.version, text: "", format: "text" },
    next: await contentAt(doc, last.version),
    title: t("Restore {name}", { name: nameOf(doc) }),
    message: t("Restore version {version}", { version: last.version }),
  });
  if (outcome?.published) go(docHref(doc));
}

/** A namespace's deleted documents, the last deleted first. */
export function DeletedList({ namespace, documents }: { namespace: string; documents: ListedDocument[] }) {
  const [filter, setFilter] = useFilter();
  const items = useMemo(() => {
    const matches = matcher(filter);
    return documents.filter(({ dataId }) => matches(dataId)).sort((a, b) => b.version - a.version);
  }, [documents, filter]);
  const { error, run } = useAction();
  const link = ({ dataId }: ListedDocument) => (
    <a class="clipped strong" href={docHref({ namespace, dataId }, "history")}>
      {dataId}
    </a>
  );
  const action = (deletion: ListedDocument) => {
    const doc = { namespace, dataId: deletion.dataId };
    return (
      may("editor", doc) && (
        <Button
          kind="quiet"
          icon="undo"
          label={t("Restore {name}", { name: doc.dataId })}
          onClick={() => run(() => restore(doc, deletion))}
        >
          {t("Restore")}
        </Button>
      )
    );
  };
  return (
    <>
      <div class="toolbar">
        <Filter label={t("Filter documents")} value={filter} onValue={setFilter} />
      </div>
      <Problem error={error} />
      <LongTable
        label={t("Deleted documents")}
        items={items}
        keyOf={({ dataId }) => dataId}
        empty={
          documents.length ? t("Nothing matches.") : t("This namespace has no deleted documents that you may read.")
        }
        columns={[
          { title: t("Name"), width: "minmax(0, 3fr)", cell: link },
          {
            title: t("Message"),
            class: "optional muted",
            width: "minmax(0, 4fr)",
            cell: ({ message }) => <Clipped text={message} />,
          },
          {
            title: t("Deleted by"),
            class: "optional",
            width: "minmax(0, 1.5fr)",
            cell: ({ author }) => <Clipped text={author} />,
          },
          { title: t("Time"), class: "optional muted", width: "10.5rem", cell: ({ time }) => <Time of={time} /> },
          { title: t("Restore"), class: "actions", width: "8rem", cell: action },
        ]}
      />
    </>
  );
}
