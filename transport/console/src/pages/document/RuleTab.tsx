import { useState } from "preact/hooks";
import { call, get } from "../../api/client";
import { docPath } from "../../api/documents";
import type { Applied, StoredRule } from "../../api/openapi";
import { type Body, type DocId, nameOf } from "../../api/types";
import { t } from "../../i18n";
import { me } from "../../state/session";
import { Button, Check, Field } from "../../ui/controls";
import { confirm } from "../../ui/dialogs";
import { useLoad } from "../../ui/hooks";
import { Await } from "../../ui/notices";
import { toast } from "../../ui/toasts";
import { splitList } from "../access/grants";

function RuleForm({ doc, saved, onSaved }: { doc: DocId; saved: StoredRule; onSaved: () => void }) {
  const [isPublic, setPublic] = useState(saved.public);
  const [addresses, setAddresses] = useState(saved.allow.join("\n"));
  const rule = { public: isPublic, allow: splitList(addresses) } satisfies Body<"putRule">;
  const save = async () => {
    const { warnings } = await call<Applied>("PUT", docPath(doc, "access"), { body: rule });
    toast(t("Saved"), warnings);
    onSaved();
  };
  const submit = (event: Event) => {
    event.preventDefault();
    const who = rule.public
      ? t("Anyone will be able to read it, without a login.")
      : t("Only those with a role will be able to read it.");
    const where = rule.allow.length
      ? t("Readers at any address but these will be cut off at once: {list}", { list: rule.allow.join(", ") })
      : t("Any address will do.");
    void confirm({
      title: t("Change who may read {name}?", { name: nameOf(doc) }),
      text: `${who} ${where}`,
      action: t("Save"),
      run: save,
    });
  };
  return (
    <form class="card stack form" onSubmit={submit}>
      <div class="field">
        <Check value={isPublic} onValue={setPublic}>
          {t("Public")}
        </Check>
        <small>{t("Anyone may read and watch the current version without a login. History still takes a role.")}</small>
      </div>
      <Field
        label={t("Allowed addresses")}
        hint={t(
          "One address, range or CIDR block a line. Empty allows all. It binds admins too; your address is {address}.",
          {
            address: me.value?.address ?? "",
          },
        )}
      >
        <textarea
          class="mono"
          rows={5}
          value={addresses}
          placeholder={"10.1.0.0/16\n10.2.0.5-10.2.0.9"}
          spellcheck={false}
          onInput={(event) => setAddresses(event.currentTarget.value)}
        />
      </Field>
      <div class="row">
        <Button
          submit
          kind="primary"
          disabled={rule.public === saved.public && rule.allow.join() === saved.allow.join()}
        >
          {t("Save")}
        </Button>
      </div>
    </form>
  );
}

export function RuleTab({ doc, onSaved }: { doc: DocId; onSaved: () => void }) {
  const loaded = useLoad(() => get<StoredRule>(docPath(doc, "access")), []);
  const reload = () => {
    loaded.reload();
    onSaved();
  };
  return (
    <Await loaded={loaded}>
      {(rule) => <RuleForm key={JSON.stringify(rule)} doc={doc} saved={rule} onSaved={reload} />}
    </Await>
  );
}
