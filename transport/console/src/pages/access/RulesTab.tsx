import { get } from "../../api/client";
import { type Reply, nameOf, parseName } from "../../api/types";
import { t } from "../../i18n";
import { docHref, go } from "../../state/route";
import { Badge } from "../../ui/controls";
import { DocumentPicker } from "../../ui/DocumentPicker";
import { useLoad } from "../../ui/hooks";
import { Await } from "../../ui/notices";
import { Table } from "../../ui/Table";

export function RulesTab() {
  const loaded = useLoad(() => get<Reply<"listRules">>(["rules"]), []);
  const open = (name: string) => {
    const doc = parseName(name);
    if (doc) go(docHref(doc, "access"));
  };
  return (
    <>
      <div class="form">
        <DocumentPicker label={t("Set a rule on a document")} value="" onPick={open} onlyOnEnter />
      </div>
      <Await loaded={loaded}>
        {({ rules }) => (
          <Table
            label={t("Rules")}
            items={rules}
            keyOf={nameOf}
            empty={t("No document is public or has an address rule.")}
            columns={[
              {
                title: t("Document"),
                cell: (rule) => (
                  <a class="strong" href={docHref(rule, "access")}>
                    {nameOf(rule)}
                  </a>
                ),
              },
              {
                title: t("Who may read"),
                cell: (rule) => (rule.public ? <Badge tone="warn">{t("Public")}</Badge> : t("Those with a role")),
              },
              {
                title: t("Allowed addresses"),
                cell: ({ allow }) => (allow.length ? <span class="mono">{allow.join(", ")}</span> : t("Any")),
              },
            ]}
          />
        )}
      </Await>
    </>
  );
}
