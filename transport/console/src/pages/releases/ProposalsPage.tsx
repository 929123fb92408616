import type { Proposal } from "../../api/openapi";
import { nameOf } from "../../api/types";
import { formatCount, t } from "../../i18n";
import { openProposals, proposals } from "../../state/releases";
import { href, param, setParams, useFilter } from "../../state/route";
import { Badge, Filter, Segments, Time, matcher } from "../../ui/controls";
import { usePolling } from "../../ui/hooks";
import { Await, PageHead } from "../../ui/notices";
import { LongTable } from "../../ui/Table";
import { Clipped } from "../../ui/Value";

const tones = { open: "accent", approved: "good", declined: "bad", withdrawn: undefined, renewed: undefined } as const;

export const ProposalState = ({ state, stale }: Proposal) =>
  stale ? <Badge tone="warn">{t("out of date")}</Badge> : <Badge tone={tones[state]}>{t(state)}</Badge>;

export const proposalTitle = ({ id, message }: Proposal) => message || t("Proposal {id}", { id });

const documentsOf = ({ changes }: Proposal) => [...new Set(changes.map(nameOf))].join(", ");

export function ProposalsPage() {
  usePolling(proposals);
  const [filter, setFilter] = useFilter();
  const matches = matcher(filter);
  const closed = param("show") === "closed";
  const link = (proposal: Proposal) => (
    <a class="clipped strong" href={href(["proposals", proposal.id])}>
      {proposalTitle(proposal)}
    </a>
  );
  return (
    <>
      <PageHead
        title={t("Proposals")}
        about={t("Changes that a second person must approve before any client sees them.")}
      />
      <div class="toolbar">
        <Filter label={t("Filter proposals")} value={filter} onValue={setFilter} />
        <Segments
          label={t("State")}
          value={closed ? "closed" : ""}
          onValue={(show) => setParams({ show })}
          options={[
            ["", `${t("Waiting")} · ${formatCount(openProposals().length)}`],
            ["closed", t("Closed")],
          ]}
        />
      </div>
      <Await loaded={proposals}>
        {(all) => (
          <LongTable
            label={t("Proposals")}
            items={all.filter(
              (one) => (one.state !== "open") === closed && matches(one.id, one.message, one.author, documentsOf(one)),
            )}
            keyOf={({ id }) => id}
            empty={filter || closed ? t("Nothing matches.") : t("Nothing waits for approval.")}
            columns={[
              { title: t("Message"), width: "minmax(0, 4fr)", cell: link },
              {
                title: t("Documents"),
                width: "minmax(0, 3fr)",
                cell: (proposal) => <Clipped text={documentsOf(proposal)} />,
              },
              { title: t("State"), width: "7rem", cell: (proposal) => <ProposalState {...proposal} /> },
              {
                title: t("Author"),
                class: "optional",
                width: "minmax(0, 1.5fr)",
                cell: ({ author }) => <Clipped text={author} />,
              },
              { title: t("Time"), class: "optional muted", width: "10.5rem", cell: ({ time }) => <Time of={time} /> },
            ]}
          />
        )}
      </Await>
    </>
  );
}
