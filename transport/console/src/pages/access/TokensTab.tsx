import { useMemo, useState } from "preact/hooks";
import { call, get, retryableWriter } from "../../api/client";
import type { IssuedToken, Token } from "../../api/openapi";
import type { Body, Reply } from "../../api/types";
import { t } from "../../i18n";
import { useFilter } from "../../state/route";
import { Badge, Button, Code, Field, Filter, Input, Select, Time, matcher } from "../../ui/controls";
import { Dialog, confirm, openDialog } from "../../ui/dialogs";
import { useLoad } from "../../ui/hooks";
import { Await, Notice } from "../../ui/notices";
import { Table } from "../../ui/Table";
import { GrantFields, GrantHelp, Grants, blankGrant, parseGrant } from "./grants";

function TokenDialog({ close }: { close: () => void }) {
  const [name, setName] = useState("");
  const [grant, setGrant] = useState(blankGrant);
  const [lifetime, setLifetime] = useState("");
  const [secret, setSecret] = useState("");
  const [issued, setIssued] = useState<IssuedToken>();
  const write = useMemo(retryableWriter, []);
  if (issued) {
    return (
      <Dialog key="issued" title={t("The token is ready")} action={t("Done")} onSubmit={close}>
        {!secret && (
          <p>
            {issued.token
              ? t("Copy it now. It is not shown again.")
              : t("Its secret was lost with an earlier answer. Revoke it, and create another.")}
          </p>
        )}
        {issued.token && !secret && <Code label={t("Secret")} text={issued.token} />}
        {issued.warnings?.map((warning) => (
          <Notice key={warning} tone="warn">
            {warning}
          </Notice>
        ))}
      </Dialog>
    );
  }
  const submit = async () => {
    const body = { name: name.trim(), ...parseGrant(grant), lifetime, secret } satisfies Body<"createToken">;
    setIssued(await write<IssuedToken>("POST", ["tokens"], body));
  };
  const lifetimes = [7, 30, 90, 365].map((count): [string, string] => [
    `${count * 24}h`,
    t("In {count} days", { count }),
  ]);
  return (
    <Dialog title={t("New token")} action={t("Create")} onSubmit={submit} onCancel={close}>
      <Field label={t("Name")}>
        <Input value={name} onValue={setName} required autofocus placeholder="checkout-service" />
      </Field>
      <GrantFields grant={grant} onChange={setGrant} />
      <GrantHelp />
      <Field label={t("Expires")}>
        <Select value={lifetime} onValue={setLifetime} options={[["", t("Never")], ...lifetimes]} />
      </Field>
      <Field label={t("Existing secret")} hint={t("Only to adopt one that clients already hold, as from duic.")}>
        <Input value={secret} onValue={setSecret} />
      </Field>
    </Dialog>
  );
}

function Expiry({ expires }: Token) {
  if (!expires) return <>{t("Never")}</>;
  return new Date(expires) < new Date() ? <Badge tone="bad">{t("expired")}</Badge> : <Time of={expires} />;
}

export function TokensTab() {
  const loaded = useLoad(() => get<Reply<"listTokens">>(["tokens"]), []);
  const [filter, setFilter] = useFilter();
  const matches = matcher(filter);
  const revoke = ({ id, name }: Token) =>
    confirm({
      title: t("Revoke {name}", { name }),
      text: t("Programs that use this token lose their access at once."),
      action: t("Revoke"),
      typed: name,
      run: () => call("DELETE", ["tokens", id]),
    }).then(loaded.reload);
  return (
    <>
      <div class="toolbar">
        <Filter label={t("Filter by name or scope")} value={filter} onValue={setFilter} />
        <span class="spacer" />
        <Button
          kind="primary"
          icon="plus"
          onClick={() => openDialog((close) => <TokenDialog close={close} />).then(loaded.reload)}
        >
          {t("New token")}
        </Button>
      </div>
      <Await loaded={loaded}>
        {({ tokens }) => (
          <Table
            label={t("Tokens")}
            items={tokens.filter(({ name, scopes }) => matches(name, ...scopes))}
            keyOf={({ id }) => id}
            empty={
              tokens.length
                ? t("Nothing matches.")
                : t("There are no tokens yet. Programs use them to read configuration.")
            }
            columns={[
              {
                title: t("Name"),
                cell: ({ name, id }) => (
                  <>
                    <strong>{name}</strong>
                    <small class="block mono">{id}</small>
                  </>
                ),
              },
              { title: t("Role"), cell: (token) => <Grants grants={[token]} /> },
              { title: t("Expires"), class: "optional", cell: (token) => <Expiry {...token} /> },
              {
                title: t("Created"),
                class: "optional muted",
                cell: ({ created, createdBy }) => (
                  <>
                    {createdBy} · <Time of={created} />
                  </>
                ),
              },
              {
                title: t("Actions"),
                class: "actions",
                cell: (token) => (
                  <Button
                    kind="quiet"
                    icon="trash"
                    label={t("Revoke {name}", { name: token.name })}
                    onClick={() => revoke(token)}
                  />
                ),
              },
            ]}
          />
        )}
      </Await>
    </>
  );
}
