import { useMemo, useState } from "preact/hooks";
import { call, get, retryableWriter } from "../../api/client";
import type { Applied, User } from "../../api/openapi";
import type { Body, Reply } from "../../api/types";
import { t } from "../../i18n";
import { useFilter } from "../../state/route";
import { me } from "../../state/session";
import { Badge, Button, Field, Filter, Input, Time, matcher } from "../../ui/controls";
import { Dialog, confirm, openDialog } from "../../ui/dialogs";
import { useLoad } from "../../ui/hooks";
import { Await } from "../../ui/notices";
import { Table } from "../../ui/Table";
import { toast } from "../../ui/toasts";
import { GrantFields, GrantHelp, Grants, blankGrant, parseGrant } from "./grants";

function UserDialog({ user, close }: { user?: User; close: () => void }) {
  const [name, setName] = useState(user?.name ?? "");
  const [password, setPassword] = useState("");
  const [grants, setGrants] = useState(
    user?.grants.map(({ role, scopes }) => ({ role, scopes: scopes.join(", ") })) ?? [blankGrant],
  );
  const write = useMemo(retryableWriter, []);
  const submit = async () => {
    const body = { name: name.trim(), password, grants: grants.map(parseGrant) } satisfies Body<"createUser">;
    const { warnings } = await (user
      ? write<Applied>("PATCH", ["users", user.name], body)
      : write<Applied>("POST", ["users"], body));
    toast(t("Saved"), warnings);
    close();
  };
  return (
    <Dialog
      title={user ? t("Change {key}", { key: user.name }) : t("New user")}
      action={t("Save")}
      onSubmit={submit}
      onCancel={close}
    >
      {!user && (
        <Field label={t("User name")}>
          <Input value={name} onValue={setName} required autofocus />
        </Field>
      )}
      <Field
        label={user ? t("New password") : t("Password")}
        hint={user && t("Leave it empty to keep the password. A new one ends the user's logins.")}
      >
        <Input value={password} onValue={setPassword} secret autocomplete="new-password" required={!user} />
      </Field>
      {grants.map((grant, i) => (
        <GrantFields key={i} grant={grant} onChange={(changed) => setGrants(grants.with(i, changed))}>
          {grants.length > 1 && (
            <Button
              kind="quiet"
              icon="close"
              label={t("Remove this role")}
              onClick={() => setGrants(grants.toSpliced(i, 1))}
            />
          )}
        </GrantFields>
      ))}
      <div class="row">
        <Button icon="plus" onClick={() => setGrants([...grants, blankGrant])}>
          {t("Add a role")}
        </Button>
      </div>
      <GrantHelp />
    </Dialog>
  );
}

export function UsersTab() {
  const loaded = useLoad(() => get<Reply<"listUsers">>(["users"]), []);
  const [filter, setFilter] = useFilter();
  const matches = matcher(filter);
  const edit = (user?: User) => openDialog((close) => <UserDialog user={user} close={close} />).then(loaded.reload);
  const remove = ({ name }: User) =>
    confirm({
      title: t("Delete {name}", { name }),
      text: t("The user's logins end at once. Tokens that they created stay."),
      action: t("Delete"),
      typed: name,
      run: () => call("DELETE", ["users", name]),
    }).then(loaded.reload);
  const actions = (user: User) => (
    <>
      <Button kind="quiet" icon="pencil" label={t("Change {key}", { key: user.name })} onClick={() => edit(user)} />
      <Button kind="quiet" icon="trash" label={t("Delete {name}", { name: user.name })} onClick={() => remove(user)} />
    </>
  );
  return (
    <>
      <div class="toolbar">
        <Filter label={t("Filter by name or scope")} value={filter} onValue={setFilter} />
        <span class="spacer" />
        <Button kind="primary" icon="plus" onClick={() => edit()}>
          {t("New user")}
        </Button>
      </div>
      <Await loaded={loaded}>
        {({ users }) => (
          <Table
            label={t("Users")}
            items={users.filter(({ name, grants }) => matches(name, ...grants.flatMap(({ scopes }) => scopes)))}
            keyOf={({ name }) => name}
            empty={t("Nothing matches.")}
            columns={[
              {
                title: t("Name"),
                cell: ({ name }) => (
                  <>
                    <strong>{name}</strong> {name === me.value?.name && <Badge>{t("you")}</Badge>}
                  </>
                ),
              },
              { title: t("Roles"), cell: ({ grants }) => <Grants grants={grants} /> },
              { title: t("Created"), class: "optional muted", cell: ({ created }) => <Time of={created} /> },
              { title: t("Actions"), class: "actions", cell: actions },
            ]}
          />
        )}
      </Await>
    </>
  );
}
