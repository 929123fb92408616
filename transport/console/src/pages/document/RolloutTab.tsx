import { check, keysOf } from "../../api/documents";
import type { Rollout } from "../../api/openapi";
import { candidateOf } from "../../api/releases";
import { hasKeys } from "../../api/types";
import { t } from "../../i18n";
import { AudienceBadges } from "../../publish/audience";
import { versionLabel } from "../../publish/Conflict";
import { rolloutOf, rollouts } from "../../state/releases";
import { diffKeys } from "../../text/diff";
import { Changes } from "../../ui/Changes";
import { Facts, Time } from "../../ui/controls";
import { useLoad, usePolling } from "../../ui/hooks";
import { Await, Empty } from "../../ui/notices";
import { Table } from "../../ui/Table";
import { RolloutState } from "../releases/RolloutsPage";
import { EditCandidate, Steps } from "../releases/steps";
import { ClientsTab } from "./ClientsTab";
import type { OpenDocument } from "./useDocument";

function Candidate({ doc, live, editable }: OpenDocument) {
  const loaded = useLoad(async () => {
    const candidate = await candidateOf(doc);
    // The server parses a text only for a user with the role editor.
    const keyed = editable && candidate && hasKeys(candidate.format);
    return {
      candidate,
      keys: keyed ? diffKeys(await keysOf(doc, live), (await check(doc, candidate)).keys) : undefined,
    };
  }, [live.text]);
  return (
    <Await loaded={loaded}>
      {({ candidate, keys }) =>
        candidate && (
          <Changes
            before={live.text}
            after={candidate.text}
            formats={[live.format, candidate.format]}
            keys={keys}
            labels={[versionLabel(live), t("Candidate")]}
          />
        )
      }
    </Await>
  );
}

function Summary({ rollout, live, editable }: OpenDocument & { rollout: Rollout }) {
  const { state, author, approvedBy, ended, endedBy, rejections, threshold } = rollout;
  const act = (who: string | undefined, time: string) => (
    <>
      {who} · <Time of={time} />
    </>
  );
  return (
    <section class="card summary stack">
      <div class="toolbar">
        <RolloutState {...rollout} />
        <h2 class="grow">{rollout.message || t("Rollout {id}", { id: rollout.id })}</h2>
        {editable && state === "active" && <Steps rollout={rollout} />}
        {editable && state === "aborted" && <EditCandidate rollout={rollout} live={live} />}
      </div>
      <Facts
        facts={[
          [t("Reason"), rollout.reason && <strong class="fault">{rollout.reason}</strong>],
          [t("Canaries"), <AudienceBadges {...rollout} />],
          [t("Rejections"), t("{count} (it aborts itself at {threshold})", { count: rejections.length, threshold })],
          [
            t("Started"),
            act(
              approvedBy ? t("{author}, approved by {approver}", { author, approver: approvedBy }) : author,
              rollout.started,
            ),
          ],
          [t("Ended"), ended && act(endedBy, ended)],
        ]}
      />
    </section>
  );
}

export function RolloutTab(opened: OpenDocument) {
  const { doc, live, editable } = opened;
  const rollout = rolloutOf(doc);
  // A rejection below the threshold changes no document, so no watch reports it.
  usePolling(rollouts);
  if (!rollout) {
    return (
      <Await loaded={rollouts}>
        {() => (
          <Empty title={t("This document has had no rollout")}>
            <p>{t("To try a change on some clients, choose “Canaries first” when you publish it.")}</p>
          </Empty>
        )}
      </Await>
    );
  }
  return (
    <>
      <Summary {...opened} rollout={rollout} />
      {rollout.rejections.length > 0 && (
        <Table
          label={t("Rejections")}
          items={rollout.rejections}
          keyOf={({ client }) => client}
          empty=""
          columns={[
            { title: t("Rejected by"), class: "strong", cell: ({ client }) => client },
            { title: t("Reason"), class: "wraps", cell: ({ reason }) => reason },
            { title: t("Time"), class: "muted", cell: ({ time }) => <Time of={time} /> },
          ]}
        />
      )}
      {rollout.state !== "promoted" && (
        <section class="part stack">
          <h2>{t("Candidate")}</h2>
          <Candidate key={rollout.id} {...opened} />
        </section>
      )}
      {rollout.state === "active" && editable && (
        <section class="part stack">
          <h2>{t("Canaries")}</h2>
          <ClientsTab doc={doc} version={live.version} onlyCanaries />
        </section>
      )}
    </>
  );
}
