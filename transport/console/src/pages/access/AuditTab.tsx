import type { AuditEvent } from "../../api/openapi";
import { t } from "../../i18n";
import { Badge, Time } from "../../ui/controls";
import { Await } from "../../ui/notices";
import { Table } from "../../ui/Table";
import { usePages } from "../../ui/usePages";

export function AuditTab() {
  const { loaded, more } = usePages<AuditEvent>(["audit"], "events");
  return (
    <>
      <p class="muted">
        {t("Changes to users, tokens, rules and the cluster. Changes to a document are in its history.")}
      </p>
      <Await loaded={loaded}>
        {(events) => (
          <Table
            label={t("Audit trail")}
            items={events}
            keyOf={({ revision }) => revision}
            empty={t("Nothing has happened yet.")}
            columns={[
              { title: t("Time"), class: "muted", cell: ({ time }) => <Time of={time} /> },
              { title: t("Who"), cell: ({ actor }) => actor },
              { title: t("Action"), cell: ({ action }) => <Badge>{action}</Badge> },
              {
                title: t("Target"),
                cell: ({ target, detail }) => (
                  <>
                    <strong>{target}</strong>
                    <small class="block">{detail}</small>
                  </>
                ),
              },
              { title: t("Address"), class: "optional mono muted", cell: ({ address }) => address },
            ]}
          />
        )}
      </Await>
      {more}
    </>
  );
}
