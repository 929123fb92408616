import { get } from "../../api/client";
import { contentAt } from "../../api/documents";
import type { Preview, Proposal } from "../../api/openapi";
import { nameOf } from "../../api/types";
import { t } from "../../i18n";
import { AudienceBadges } from "../../publish/audience";
import { proposals } from "../../state/releases";
import { docHref, href } from "../../state/route";
import { Changes } from "../../ui/Changes";
import { Badge, Facts, Time } from "../../ui/controls";
import { useLoad, usePolling } from "../../ui/hooks";
import { Await, Notice, PageHead, Refused } from "../../ui/notices";
import { Decisions, isOwn } from "./decisions";
import { ProposalState, proposalTitle } from "./ProposalsPage";

function Difference(change: Preview["changes"][number]) {
  const { version, deleted, format, content, keys } = change;
  const loaded = useLoad(async () => (version ? await contentAt(change, version) : { text: "", format }), []);
  return (
    <section class="part stack">
      <h2 class="row">
        <a href={docHref(change)}>{nameOf(change)}</a>
        {deleted && <Badge tone="bad">{t("To be deleted")}</Badge>}
      </h2>
      <Await loaded={loaded}>
        {(before) => (
          <Changes
            before={before.text}
            formats={[before.format, format]}
            after={content}
            keys={keys.length ? keys : undefined}
            labels={[
              version ? t("Version {version}", { version }) : t("No document"),
              deleted ? t("Deleted") : t("Proposed"),
            ]}
          />
        )}
      </Await>
    </section>
  );
}

function Standing(proposal: Proposal) {
  const { state, stale, author, changes } = proposal;
  if (stale) {
    return (
      <Notice tone="warn">
        <strong>{t("A document has changed since this was proposed, so {author} must renew it.", { author })}</strong>
        <p>
          {t("Below is what it would do today.")}{" "}
          {changes.some(({ op }) => op === "put") &&
            t("It replaces a whole text, so it may undo what was published meanwhile.")}
        </p>
      </Notice>
    );
  }
  return state === "open" && isOwn(proposal) ? (
    <Notice>{t("It waits for someone else's approval. Send them this page's address.")}</Notice>
  ) : null;
}

function Record({ rollout, decided, decidedBy, comment, renewedAs, preview, changes, state }: Proposal) {
  const documents = [...new Map(changes.map((change) => [nameOf(change), change]))].map(([name, change]) => (
    <a key={name} class="block" href={docHref(change, rollout && state === "approved" ? "rollout" : "history")}>
      {name}
    </a>
  ));
  return (
    <section class="card summary">
      <Facts
        facts={[
          [t("Documents"), !preview?.changes.length && documents],
          [t("Who gets it"), rollout ? t("Canaries first") : t("Everyone")],
          [t("Canaries"), rollout && <AudienceBadges {...rollout} />],
          [t("Rejections that abort it"), rollout?.threshold],
          [
            t("Closed"),
            decided && (
              <>
                {decidedBy} · <Time of={decided} />
              </>
            ),
          ],
          [t("Comment"), comment],
          [t("Renewed as"), renewedAs && <a href={href(["proposals", renewedAs])}>{renewedAs}</a>],
        ]}
      />
    </section>
  );
}

export function ProposalPage({ id }: { id: string }) {
  usePolling(proposals);
  // A proposal's diff costs the server more than the list of proposals does, so it is loaded again only when the list
  // shows a change.
  const listed = proposals.data?.find((proposal) => proposal.id === id);
  const loaded = useLoad(() => get<Proposal>(["proposals", id]), [listed?.state, listed?.stale]);
  const proposal = loaded.data;
  const about = proposal && (
    <>
      <ProposalState {...proposal} />
      <span>{proposal.author}</span>
      <Time of={proposal.time} />
    </>
  );
  return (
    <>
      <PageHead title={proposal ? proposalTitle(proposal) : t("Proposal {id}", { id })} about={about}>
        {proposal && <Decisions {...proposal} />}
      </PageHead>
      <Await loaded={loaded}>
        {(shown) => (
          <>
            <Standing {...shown} />
            {shown.preview?.problem && <Refused {...shown.preview.problem} />}
            <Record {...shown} />
            {shown.preview?.changes.map((change) => (
              <Difference key={`${nameOf(change)} ${change.version}`} {...change} />
            ))}
          </>
        )}
      </Await>
    </>
  );
}
