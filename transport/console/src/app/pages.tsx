import type { VNode } from "preact";
import { type Phrase, t } from "../i18n";
import { AccessPage } from "../pages/access/AccessPage";
import { AccountPage } from "../pages/AccountPage";
import { ClusterPage } from "../pages/ClusterPage";
import { ComparePage } from "../pages/ComparePage";
import { DocumentPage } from "../pages/document/DocumentPage";
import { HomePage } from "../pages/HomePage";
import { NamespacePage } from "../pages/NamespacePage";
import { PreviewPage } from "../pages/preview/PreviewPage";
import { ProposalPage } from "../pages/releases/ProposalPage";
import { ProposalsPage } from "../pages/releases/ProposalsPage";
import { RolloutsPage } from "../pages/releases/RolloutsPage";
import { SearchPage } from "../pages/SearchPage";
import { activeRollouts, openProposals } from "../state/releases";
import { maySomewhere } from "../state/session";
import type { IconName } from "../ui/Icon";
import { PageHead } from "../ui/notices";

interface Page {
  /** The first segment of the path. `render` takes the rest. */
  name: string;
  render: (path: string[]) => VNode;
  menu?: { title: Phrase; icon: IconName; count?: () => number };
  allowed?: () => boolean;
}

function documents([namespace, dataId, tab]: string[]) {
  if (!namespace) return <HomePage />;
  return dataId ? (
    <DocumentPage namespace={namespace} dataId={dataId} tab={tab} />
  ) : (
    <NamespacePage namespace={namespace} />
  );
}

const pages: Page[] = [
  { name: "docs", render: documents, menu: { title: "Documents", icon: "document" } },
  {
    name: "preview",
    render: ([namespace]) => <PreviewPage namespace={namespace} />,
    menu: { title: "Merged preview", icon: "layers" },
  },
  { name: "compare", render: () => <ComparePage />, menu: { title: "Compare", icon: "compare" } },
  {
    name: "rollouts",
    render: () => <RolloutsPage />,
    menu: { title: "Rollouts", icon: "rollout", count: () => activeRollouts().length },
  },
  {
    name: "proposals",
    render: ([id]) => (id ? <ProposalPage id={id} /> : <ProposalsPage />),
    menu: { title: "Proposals", icon: "approve", count: () => openProposals().length },
  },
  {
    name: "access",
    render: ([tab]) => <AccessPage tab={tab} />,
    menu: { title: "Access", icon: "shield" },
    allowed: () => maySomewhere("admin"),
  },
  { name: "cluster", render: () => <ClusterPage />, menu: { title: "Cluster", icon: "cluster" } },
  { name: "search", render: () => <SearchPage /> },
  { name: "account", render: () => <AccountPage /> },
];

export const allowedPages = () => pages.filter((page) => page.allowed?.() ?? true);

export function pageAt([name = "docs", ...rest]: string[]) {
  return (
    allowedPages()
      .find((page) => page.name === name)
      ?.render(rest) ?? (
      <PageHead title={t("No such page")} about={t("The address is wrong, or the page is not for your role.")} />
    )
  );
}
