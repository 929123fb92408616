import type { ComponentType } from "preact";
import { type Phrase, t } from "../../i18n";
import { href } from "../../state/route";
import { isSuperuser } from "../../state/session";
import { Tabs } from "../../ui/controls";
import { PageHead } from "../../ui/notices";
import { AuditTab } from "./AuditTab";
import { RulesTab } from "./RulesTab";
import { TokensTab } from "./TokensTab";
import { UsersTab } from "./UsersTab";

const tabs: { name: string; title: Phrase; View: ComponentType; shown?: () => boolean }[] = [
  { name: "users", title: "Users", View: UsersTab, shown: isSuperuser },
  { name: "tokens", title: "Tokens", View: TokensTab },
  { name: "rules", title: "Rules", View: RulesTab },
  { name: "audit", title: "Audit trail", View: AuditTab, shown: isSuperuser },
];

export function AccessPage({ tab }: { tab?: string }) {
  const shown = tabs.filter((candidate) => candidate.shown?.() ?? true);
  const chosen = shown.find(({ name }) => name === tab) ?? shown[0];
  return (
    <>
      <PageHead title={t("Access")} about={t("A change here holds on every node at once.")} />
      <Tabs
        label={t("Access")}
        tabs={shown.map(({ name, title }) => ({
          href: href(["access", name]),
          title: t(title),
          current: name === chosen?.name,
        }))}
      />
      {chosen && <chosen.View />}
    </>
  );
}
