import { useState } from "preact/hooks";
import { call } from "../api/client";
import type { Cluster, Member, Verification } from "../api/openapi";
import { formatCount, t } from "../i18n";
import { isSuperuser } from "../state/session";
import { Badge, Button } from "../ui/controls";
import { confirm } from "../ui/dialogs";
import { useAction, useLoad, usePolling } from "../ui/hooks";
import { Await, Notice, PageHead, Problem } from "../ui/notices";
import { Table } from "../ui/Table";

const answers = (node: Member) => node.state !== "unreachable";

function Actions({ node, onDone }: { node: Member; onDone: () => void }) {
  const name = node.address || node.id;
  const order = (action: string, text: string, run: () => Promise<unknown>, typed?: string) => (
    <Button
      kind="quiet"
      label={`${action}: ${name}`}
      onClick={() => confirm({ title: `${action}: ${name}`, text, action, run, typed, safe: !typed }).then(onDone)}
    >
      {action}
    </Button>
  );
  return (
    <>
      {node.healthy &&
        node.role === "follower" &&
        order(t("Make leader"), t("Writes pause for a moment while leadership moves."), () =>
          call("POST", ["cluster", "transfer"], { query: { to: node.id } }),
        )}
      {node.healthy &&
        node.role === "non-voter" &&
        order(t("Give a vote"), t("The node will count towards the quorum."), () =>
          call("POST", ["cluster", "nodes", node.id, "promote"]),
        )}
      {!answers(node) &&
        order(
          t("Remove"),
          t("The node leaves the cluster for good. To come back, it must join with an empty data folder."),
          () => call("DELETE", ["cluster", "nodes", node.id]),
          name,
        )}
    </>
  );
}

function Health({ node }: { node: Member }) {
  if (node.healthy) return <Badge tone="good">{t("healthy")}</Badge>;
  if (!answers(node)) return <Badge tone="bad">{t("no answer")}</Badge>;
  return (
    <>
      <Badge tone="warn">{t("not ready")}</Badge>
      <small class="block">{node.reason}</small>
    </>
  );
}

function Members({ cluster, onChange }: { cluster: Cluster; onChange: () => void }) {
  const { nodes } = cluster;
  const voters = nodes.filter(({ role }) => role !== "non-voter");
  const spare = voters.filter(({ healthy }) => healthy).length - (Math.floor(voters.length / 2) + 1);
  const figure = (field: "revision" | "lag" | "watchers") => (node: Member) =>
    answers(node) ? formatCount(node[field]) : "—";
  const figures: [string, string | number][] = [
    [t("Healthy nodes"), `${nodes.filter(({ healthy }) => healthy).length} / ${nodes.length}`],
    [t("Failures it can take"), Math.max(0, spare)],
    [t("Watchers"), formatCount(nodes.reduce((sum, { watchers }) => sum + watchers, 0))],
    [t("Term"), cluster.term],
    [t("Cluster version"), cluster.clusterVersion],
  ];
  const latest = Math.max(...nodes.map((node) => node.maxClusterVersion ?? 0));
  const behind = nodes.filter((node) => (node.maxClusterVersion ?? 0) < latest).map(({ address, id }) => address || id);
  return (
    <>
      {!cluster.leader && (
        <Notice tone="bad">
          {t("There is no leader. Programs still read their configuration, but nothing can be published.")}
        </Notice>
      )}
      {nodes
        .filter(({ alarm }) => alarm)
        .map(({ id, address, alarm }) => (
          <Notice key={id} tone="bad">
            {t("{node} meets another cluster in this one's place: {detail}", { node: address, detail: alarm ?? "" })}
          </Notice>
        ))}
      {latest > cluster.clusterVersion && behind.length > 0 && (
        <Notice>
          {t("The cluster version rises once these nodes run the new release too: {nodes}", {
            nodes: behind.join(", "),
          })}
        </Notice>
      )}
      <dl class="figures">
        {figures.map(([title, value]) => (
          <div key={title} class="card">
            <dt>{title}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <Table
        label={t("Nodes")}
        items={nodes.toSorted((a, b) => a.address.localeCompare(b.address))}
        keyOf={({ id }) => id}
        empty={t("This node has not joined a cluster yet.")}
        columns={[
          {
            title: t("Node"),
            cell: ({ id, address, version }) => (
              <>
                <strong>{address}</strong> {id === cluster.self && <Badge>{t("this node")}</Badge>}
                <small class="block mono">
                  {id} {version}
                </small>
              </>
            ),
          },
          {
            title: t("Role"),
            cell: ({ role }) => <Badge tone={role === "leader" ? "accent" : undefined}>{t(role)}</Badge>,
          },
          { title: t("Health"), cell: (node) => <Health node={node} /> },
          { title: t("Engine"), cell: ({ engine }) => engine },
          { title: t("Revision"), class: "number", cell: figure("revision") },
          { title: t("Lag"), class: "number", cell: figure("lag") },
          { title: t("Watchers"), class: "number", cell: figure("watchers") },
          isSuperuser() && {
            title: t("Actions"),
            class: "actions",
            cell: (node) => <Actions node={node} onDone={onChange} />,
          },
        ]}
      />
    </>
  );
}

export function ClusterPage() {
  const loaded = useLoad(() => call<Cluster>("GET", ["cluster"]), []);
  usePolling(loaded);
  const [verified, setVerified] = useState<Verification>();
  const { busy, error, run } = useAction();
  return (
    <>
      <PageHead title={t("Cluster")} about={t("Updated every two seconds. Lag is counted in revisions.")}>
        {isSuperuser() && (
          <Button
            disabled={busy}
            onClick={() => run(async () => setVerified(await call<Verification>("POST", ["cluster", "verify"])))}
          >
            {t("Verify replicas")}
          </Button>
        )}
      </PageHead>
      <Problem error={error} />
      {verified && !busy && !error && (
        <Notice tone={verified.ok ? undefined : "bad"}>
          {verified.ok
            ? t("Every node holds the same state at revision {revision}.", { revision: verified.revision })
            : t("The check found a problem.")}
          {!verified.ok &&
            verified.nodes.map(({ id, hash, problem }) => (
              <p key={id} class="mono">
                {id}: {problem ?? hash}
              </p>
            ))}
        </Notice>
      )}
      <Await loaded={loaded}>{(cluster) => <Members cluster={cluster} onChange={loaded.reload} />}</Await>
    </>
  );
}
