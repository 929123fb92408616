import { get } from "../../api/client";
import { docPath } from "../../api/documents";
import type { KeyOrigin } from "../../api/openapi";
import { type Reply, idOfKey } from "../../api/types";
import { t } from "../../i18n";
import { docHref, useFilter } from "../../state/route";
import { Filter, Time, matcher } from "../../ui/controls";
import { useLoad } from "../../ui/hooks";
import { KeyName } from "../../ui/KeyName";
import { Await } from "../../ui/notices";
import { LongTable } from "../../ui/Table";
import { Clipped } from "../../ui/Value";
import type { OpenDocument } from "./useDocument";

export function BlameTab({ doc, live }: OpenDocument) {
  const loaded = useLoad(() => get<Reply<"blame">>(docPath(doc, "blame")), [live]);
  const [filter, setFilter] = useFilter();
  const matches = matcher(filter);
  const link = ({ version, orEarlier }: KeyOrigin) => (
    <a href={docHref(doc, "history", { to: version })}>
      {orEarlier && "≤ "}
      {version}
    </a>
  );
  return (
    <>
      <div class="toolbar">
        <Filter label={t("Filter keys and authors")} value={filter} onValue={setFilter} />
      </div>
      <Await loaded={loaded}>
        {({ keys }) => (
          <LongTable
            label={t("Who changed what")}
            items={keys.filter(({ key, author }) => matches(key, author))}
            keyOf={idOfKey}
            empty={keys.length ? t("Nothing matches.") : t("This document has no keys yet.")}
            columns={[
              { title: t("Key"), class: "mono", width: "minmax(0, 3fr)", cell: (origin) => <KeyName of={origin} /> },
              { title: t("Author"), width: "minmax(0, 1.2fr)", cell: ({ author }) => <Clipped text={author} /> },
              {
                title: t("Message"),
                class: "optional muted",
                width: "minmax(0, 3fr)",
                cell: ({ message }) => <Clipped text={message} />,
              },
              { title: t("Time"), class: "optional muted", width: "10.5rem", cell: ({ time }) => <Time of={time} /> },
              { title: t("Version"), class: "number", width: "5.5rem", cell: link },
            ]}
          />
        )}
      </Await>
    </>
  );
}
