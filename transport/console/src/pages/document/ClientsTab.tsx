import { useMemo, useState } from "preact/hooks";
import { failedWith } from "../../api/client";
import type { Client } from "../../api/openapi";
import { clientsOf } from "../../api/releases";
import type { DocId } from "../../api/types";
import { formatCount, t } from "../../i18n";
import { useFilter } from "../../state/route";
import { Badge, Facts, Filter, Segments, Time, matcher } from "../../ui/controls";
import { Dialog, openDialog } from "../../ui/dialogs";
import { useLoad, usePolling } from "../../ui/hooks";
import { Await, Empty, Notice } from "../../ui/notices";
import { LongTable } from "../../ui/Table";
import { Clipped } from "../../ui/Value";

const titleOf = ({ name, address }: Client) => name || address;
const versionName = (version: number) => (version ? t("Version {version}", { version }) : t("An old version"));

function Report({ status, reason = "", reportedVersion = 0, version, connected }: Client) {
  if (!status) return <span class="muted">{connected ? "—" : t("not watching")}</span>;
  const rejected = status === "rejected";
  const earlier = reportedVersion === version ? "" : versionName(reportedVersion);
  return (
    <>
      <Badge tone={rejected ? "bad" : earlier ? undefined : "good"}>{rejected ? t("rejected") : t("applied")}</Badge>{" "}
      <Clipped text={[earlier, reason].filter(Boolean).join(": ")} />
    </>
  );
}

function showClient(client: Client) {
  return openDialog((close) => (
    <Dialog title={titleOf(client)} action={t("Close")} onSubmit={close} onDismiss={close}>
      <Facts
        facts={[
          [t("Labels"), client.labels],
          [t("Address"), client.address],
          [t("Protocol"), client.protocol],
          [t("Program"), client.agent],
          [t("Credential"), client.user],
          [t("Node"), client.node],
          [t("Last read"), client.connected ? t("It is watching now.") : <Time of={client.seen} />],
          [t("Holds"), versionName(client.version)],
          [t("Report"), client.status && <Report {...client} />],
        ]}
      />
    </Dialog>
  ));
}

const mostVersions = 6;

/** The groups that have any client, each with its name, title and members. */
function summarize(clients: Client[], onlyCanaries?: boolean) {
  const versions = [...new Set(clients.map(({ version }) => version))].sort((a, b) => b - a);
  const group = (name: string, title: string, holds: (client: Client) => boolean) => ({
    name,
    title,
    members: clients.filter(holds),
  });
  return [
    group("", t("All"), () => true),
    ...versions
      .slice(0, mostVersions)
      .map((held) => group(String(held), versionName(held), ({ version }) => version === held)),
    group("older", t("Older"), ({ version }) => version <= (versions[mostVersions] ?? -1)),
    group("unwatched", t("Not watching"), ({ connected }) => !connected),
    group("canaries", t("Canaries"), ({ canary }) => canary && !onlyCanaries),
    group(
      "applied",
      t("Applied"),
      ({ status, version, reportedVersion }) => status === "applied" && version === reportedVersion,
    ),
    group("rejected", t("Rejected"), ({ status }) => status === "rejected"),
  ].filter(({ name, members }) => !name || members.length);
}

function ClientList({ clients, onlyCanaries }: { clients: Client[]; onlyCanaries?: boolean }) {
  const [filter, setFilter] = useFilter();
  const [wanted, setWanted] = useState("");
  const groups = useMemo(
    () => summarize(onlyCanaries ? clients.filter(({ canary }) => canary) : clients, onlyCanaries),
    [clients, t("All")],
  );
  const { name: chosen = "", members = [] } = groups.find(({ name }) => name === wanted) ?? groups[0] ?? {};
  const items = useMemo(() => {
    const matches = matcher(filter);
    const found = members.filter(({ name, labels, address, protocol, node, reason = "" }) =>
      matches(name, labels, address, protocol, node, reason),
    );
    return found.sort((a, b) => Number(b.status === "rejected") - Number(a.status === "rejected"));
  }, [members, filter]);
  const plain = (title: string, field: "labels" | "address" | "protocol" | "node", width: string) => ({
    title,
    width,
    class: "optional muted",
    cell: (client: Client) => <Clipped text={client[field]} />,
  });
  const name = (client: Client) => (
    <button class="link clipped strong" onClick={() => void showClient(client)}>
      {titleOf(client)}
    </button>
  );
  const holds = ({ version, canary }: Client) => (
    <>
      {version || "?"}
      {canary && <Badge tone="warn">{t("canary")}</Badge>}
    </>
  );
  const none = onlyCanaries
    ? t("The rollout selects no client yet.")
    : t("No client watches this document, or has read it in the last hour.");
  return (
    <>
      <div class="toolbar">
        <Segments
          label={t("Summary")}
          value={chosen}
          onValue={setWanted}
          options={groups.map((group) => [group.name, `${group.title} · ${formatCount(group.members.length)}`])}
        />
        {!onlyCanaries && <Filter label={t("Filter clients")} value={filter} onValue={setFilter} />}
      </div>
      <LongTable
        label={onlyCanaries ? t("Canaries") : t("Clients")}
        items={items}
        keyOf={(client) => [client.name, client.address, client.protocol].join()}
        empty={members.length ? t("Nothing matches.") : none}
        columns={[
          { title: t("Name"), width: "minmax(0, 3.4fr)", cell: name },
          plain(t("Labels"), "labels", "minmax(0, 3.4fr)"),
          plain(t("Address"), "address", "minmax(0, 2.6fr)"),
          plain(t("Protocol"), "protocol", "5rem"),
          plain(t("Node"), "node", "7.5rem"),
          { title: t("Version"), width: "minmax(6rem, 2.4fr)", cell: holds },
          { title: t("Report"), width: "minmax(0, 5fr)", cell: (client) => <Report {...client} /> },
        ]}
      />
    </>
  );
}

export function ClientsTab({ doc, version, onlyCanaries }: { doc: DocId; version: number; onlyCanaries?: boolean }) {
  const loaded = useLoad(() => clientsOf(doc), [version]);
  // A deleted document may still have clients. One that was never written gives a 404, so polling stops until its
  // version changes.
  const unwritten = failedWith(loaded.error, "not_found");
  usePolling({ ...loaded, fresh: loaded.fresh && !unwritten });
  if (unwritten) return <Empty title={t("This document has no clients until it is published")} />;
  return (
    <Await loaded={loaded}>
      {({ clients, incomplete }) => (
        <>
          {incomplete.length > 0 && (
            <Notice tone="warn">
              {t("Some clients are missing. These nodes did not answer, or have too many to list: {nodes}", {
                nodes: incomplete.join(", "),
              })}
            </Notice>
          )}
          <ClientList clients={clients} onlyCanaries={onlyCanaries} />
        </>
      )}
    </Await>
  );
}
