import type { Rollout } from "../../api/openapi";
import { nameOf } from "../../api/types";
import { t } from "../../i18n";
import { AudienceBadges } from "../../publish/audience";
import { rollouts } from "../../state/releases";
import { docHref, useFilter } from "../../state/route";
import { Badge, Filter, Time, matcher } from "../../ui/controls";
import { usePolling } from "../../ui/hooks";
import { Await, PageHead } from "../../ui/notices";
import { LongTable } from "../../ui/Table";
import { Clipped } from "../../ui/Value";

const states = {
  active: { tone: "warn", name: "in progress" },
  promoted: { tone: "good", name: "promoted" },
  aborted: { tone: "bad", name: "aborted" },
} as const;

export const RolloutState = ({ state }: Rollout) => <Badge tone={states[state].tone}>{t(states[state].name)}</Badge>;

export function RolloutsPage() {
  usePolling(rollouts);
  const [filter, setFilter] = useFilter();
  const matches = matcher(filter);
  const link = (rollout: Rollout) => (
    <a class="clipped strong" href={docHref(rollout, "rollout")}>
      {nameOf(rollout)}
    </a>
  );
  return (
    <>
      <PageHead title={t("Rollouts")} about={t("Each document's rollout in progress, or else its last.")} />
      <div class="toolbar">
        <Filter label={t("Filter rollouts")} value={filter} onValue={setFilter} />
      </div>
      <Await loaded={rollouts}>
        {(all) => (
          <LongTable
            label={t("Rollouts")}
            items={all
              .filter((rollout) => matches(nameOf(rollout), rollout.author, rollout.message))
              .sort((a, b) => Number(b.state === "active") - Number(a.state === "active"))}
            keyOf={({ id }) => id}
            empty={
              all.length
                ? t("Nothing matches.")
                : t("To try a change on some clients, choose “Canaries first” when you publish it.")
            }
            columns={[
              { title: t("Document"), width: "minmax(0, 2.8fr)", cell: link },
              { title: t("State"), width: "6.8rem", cell: (rollout) => <RolloutState {...rollout} /> },
              {
                title: t("Canaries"),
                class: "optional",
                width: "minmax(0, 2.4fr)",
                cell: (rollout) => <AudienceBadges {...rollout} />,
              },
              {
                title: t("Message or reason"),
                class: "optional muted",
                width: "minmax(0, 4.5fr)",
                cell: ({ reason, message }) => <Clipped text={reason ?? message} />,
              },
              {
                title: t("Author"),
                class: "optional",
                width: "minmax(0, 2fr)",
                cell: ({ author }) => <Clipped text={author} />,
              },
              {
                title: t("Started"),
                class: "optional muted",
                width: "10.5rem",
                cell: ({ started }) => <Time of={started} />,
              },
            ]}
          />
        )}
      </Await>
    </>
  );
}
