import { useEffect, useMemo } from "preact/hooks";
import { listDeleted, listDocuments } from "../api/documents";
import type { ListedDocument } from "../api/openapi";
import { nameOf } from "../api/types";
import { watch } from "../api/watch";
import { formatCount, formatSize, t } from "../i18n";
import { draftOf } from "../state/drafts";
import { activeRollouts, reviewed } from "../state/releases";
import { deletedHref, docHref, href, param, setParams, useFilter } from "../state/route";
import { Badge, Filter, Segments, Tabs, Time, matcher } from "../ui/controls";
import { useLoad, useThrottledCounter } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { Await, PageHead } from "../ui/notices";
import { LongTable } from "../ui/Table";
import { Clipped } from "../ui/Value";
import { DeletedList } from "./DeletedList";
import { AddDocuments } from "./HomePage";
import { ReviewSwitch } from "./releases/ReviewSwitch";

export function NamespacePage({ namespace }: { namespace: string }) {
  const [changes, noteChange] = useThrottledCounter();
  const loaded = useLoad(() => listDocuments(namespace), [changes]);
  const showsDeleted = !!param("deleted");
  const { items: documents, revision } = loaded.data ?? {};
  // This list is read after the revision that the watch starts from, so no deletion is missed.
  const deleted = useLoad(
    () => (showsDeleted && documents ? listDeleted(namespace) : undefined),
    [showsDeleted, documents],
  );
  useEffect(() => documents && watch({ doc: `${namespace}/*` }, revision, noteChange), [!!documents]);
  const about = documents && (
    <>
      <span>{t("Documents: {count}", { count: formatCount(documents.length) })}</span>
      {reviewed.data?.includes(namespace) && <Badge tone="accent">{t("approval required")}</Badge>}
    </>
  );
  return (
    <>
      <PageHead title={namespace} about={about}>
        <ReviewSwitch namespace={namespace} />
        <a class="button" href={href(["preview", namespace])}>
          <Icon name="layers" />
          {t("Merged preview")}
        </a>
        <AddDocuments namespace={namespace} />
      </PageHead>
      <Tabs
        label={t("Views of the namespace")}
        tabs={[
          { href: href(["docs", namespace]), title: t("Current"), current: !showsDeleted },
          { href: deletedHref(namespace), title: t("Deleted"), current: showsDeleted },
        ]}
      />
      <Await loaded={loaded}>
        {({ items }) =>
          showsDeleted ? (
            <Await loaded={deleted}>{(gone) => <DeletedList namespace={namespace} documents={gone} />}</Await>
          ) : (
            <DocumentList namespace={namespace} documents={items} />
          )
        }
      </Await>
    </>
  );
}

function DocumentList({ namespace, documents }: { namespace: string; documents: ListedDocument[] }) {
  const [filter, setFilter] = useFilter();
  const order = param("order");
  const items = useMemo(() => {
    const matches = matcher(filter);
    const found = documents.filter(({ dataId }) => matches(dataId));
    return order ? found.sort((a, b) => b.version - a.version) : found;
  }, [documents, filter, order]);
  const rollingOut = new Set(activeRollouts().map(nameOf));
  const link = ({ dataId }: ListedDocument) => (
    <>
      <a class="clipped strong" href={docHref({ namespace, dataId })}>
        {dataId}
      </a>
      {draftOf({ namespace, dataId }) && <Badge tone="warn">{t("draft")}</Badge>}
      {rollingOut.has(nameOf({ namespace, dataId })) && <Badge tone="warn">{t("rollout")}</Badge>}
    </>
  );
  return (
    <>
      <div class="toolbar">
        <Filter label={t("Filter documents")} value={filter} onValue={setFilter} />
        <Segments
          label={t("Order")}
          value={order}
          onValue={(chosen) => setParams({ order: chosen })}
          options={[
            ["", t("By name")],
            ["recent", t("Newest first")],
          ]}
        />
      </div>
      <LongTable
        label={t("Documents")}
        items={items}
        keyOf={({ dataId }) => dataId}
        empty={documents.length ? t("Nothing matches.") : t("This namespace has no documents that you may read.")}
        columns={[
          { title: t("Name"), width: "minmax(0, 3fr)", cell: link },
          { title: t("Format"), class: "optional", width: "6.5rem", cell: ({ format }) => <Badge>{format}</Badge> },
          {
            title: t("Last change"),
            class: "optional muted",
            width: "minmax(0, 4fr)",
            cell: ({ message }) => <Clipped text={message} />,
          },
          {
            title: t("Author"),
            class: "optional",
            width: "minmax(0, 1.5fr)",
            cell: ({ author }) => <Clipped text={author} />,
          },
          { title: t("Time"), class: "muted", width: "10.5rem", cell: ({ time }) => <Time of={time} /> },
          { title: t("Size"), class: "optional muted number", width: "6rem", cell: ({ size }) => formatSize(size) },
        ]}
      />
    </>
  );
}
