import { useMemo, useState } from "preact/hooks";
import { check, keysOf, tryDraft } from "../../api/documents";
import type { KeyChange, KeyEdit, PartKey } from "../../api/openapi";
import { idOfKey } from "../../api/types";
import { formatCount, t } from "../../i18n";
import { draftOf } from "../../state/drafts";
import { docHref, useFilter } from "../../state/route";
import { byIdentity } from "../../text/diff";
import { normalizeEndings, restoreEndings } from "../../text/endings";
import { ChangeBadge } from "../../ui/Changes";
import { Button, Check, Field, Filter, Input, Select, matcher } from "../../ui/controls";
import { Dialog, openDialog } from "../../ui/dialogs";
import { useLoad } from "../../ui/hooks";
import { KeyName, partLabel } from "../../ui/KeyName";
import { Await, Notice, Problem, describeFault } from "../../ui/notices";
import { LongTable } from "../../ui/Table";
import { Value } from "../../ui/Value";
import type { OpenDocument } from "./useDocument";

interface Row extends PartKey {
  change?: KeyChange["change"];
}

/** Lists a draft's keys, and keeps each removed key at its old position. */
function rowsOf(before: PartKey[], after: PartKey[]) {
  const [earlier, kept] = [[...byIdentity(before)], byIdentity(after)];
  const old = new Map(earlier.map(([id, { value }], index) => [id, { value, index }]));
  const rows: Row[] = [];
  let passed = 0;
  const passTo = (index: number) => {
    for (const [id, entry] of earlier.slice(passed, index)) {
      if (!kept.has(id)) rows.push({ ...entry, change: "removed" });
    }
    passed = Math.max(passed, index);
  };
  for (const [id, entry] of kept) {
    const was = old.get(id);
    if (was) passTo(was.index);
    rows.push({ ...entry, change: !was ? "added" : was.value === entry.value ? undefined : "changed" });
  }
  passTo(earlier.length);
  return rows;
}

function KeyDialog({
  row,
  rows,
  apply,
  close,
}: {
  row?: Row;
  rows: Row[];
  apply: (edit: KeyEdit) => Promise<void>;
  close: () => void;
}) {
  const [key, setKey] = useState(row?.key ?? "");
  const [value, setValue] = useState(normalizeEndings(row?.value ?? ""));
  const [chosenPart, setChosenPart] = useState("");
  const [asString, setAsString] = useState(false);
  const present = rows.filter(({ change }) => change !== "removed");
  const parts = new Map(present.filter(({ part }) => part).map((entry) => [String(entry.part), partLabel(entry)]));
  const submit = async () => {
    const name = row?.key ?? key.trim();
    const part = row?.part ?? (Number(chosenPart) || undefined);
    if (!row && present.some((other) => other.key === name && (part ? other.part === part : !other.condition)))
      throw new Error(t("{name} already exists. Choose another name.", { name }));
    const restored = restoreEndings(row?.value ?? "", value);
    if (restored !== row?.value || asString)
      await apply({ op: "set", key: name, part, value: restored, string: asString || undefined });
    close();
  };
  const submitOnEnter = (event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    event.currentTarget.form?.requestSubmit();
  };
  return (
    <Dialog
      title={row ? t("Change a value") : t("Add a key")}
      action={t("Save to draft")}
      onSubmit={submit}
      onCancel={close}
    >
      <Field label={t("Key")}>
        <Input value={key} onValue={setKey} required readOnly={!!row} autofocus={!row} placeholder="db.pool.size" />
      </Field>
      {!row && parts.size > 0 && (
        <Field label={t("Part")}>
          <Select
            value={chosenPart}
            onValue={setChosenPart}
            options={[["", t("A default for all profiles")], ...parts]}
          />
        </Field>
      )}
      <Field label={t("Value")} hint={t("Enter saves, and Shift+Enter starts a new line.")}>
        <textarea
          class="mono"
          rows={3}
          value={value}
          spellcheck={false}
          autofocus={!!row}
          onInput={(event) => setValue(event.currentTarget.value)}
          onKeyDown={submitOnEnter}
          onFocus={(event) => event.currentTarget.select()}
        />
      </Field>
      {/^(-?\d[\d.eE+-]*|true|false)$/.test(value) && (
        <Check value={asString} onValue={setAsString}>
          {t("Store it as a string")}
        </Check>
      )}
      {value !== value.trim() && (
        <Notice tone="warn">{t("The value starts or ends with white space, which will be kept.")}</Notice>
      )}
    </Dialog>
  );
}

export function KeysTab(opened: OpenDocument) {
  const { doc, live, draft } = opened;
  const loaded = useLoad(async () => {
    if (!draft) return { rows: await keysOf(doc, live) };
    const [before, after] = await Promise.all([
      draft.base.exists ? check(doc, draft.base) : undefined,
      check(doc, draft),
    ]);
    return { rows: rowsOf(before?.keys ?? [], after.keys), fault: after.fault };
  }, [draft ?? live]);
  return (
    <Await loaded={loaded}>
      {({ rows, fault }) =>
        fault ? (
          <Notice
            tone="bad"
            actions={
              <a class="button" href={docHref(doc, "text", { line: fault.line })}>
                {t("Fix it in the text")}
              </a>
            }
          >
            <strong>{t("The text is not valid.")}</strong> {describeFault(fault)}
          </Notice>
        ) : (
          <KeyTable {...opened} rows={rows} />
        )
      }
    </Await>
  );
}

// Each edit must start from the text that the one before it made.
let editing: Promise<unknown> = Promise.resolve();

function KeyTable({ doc, live, draft, editable, edit, rows }: OpenDocument & { rows: Row[] }) {
  const [filter, setFilter] = useFilter();
  const [revealed, setRevealed] = useState(false);
  const [changedOnly, setChangedOnly] = useState(false);
  const [failure, setFailure] = useState<unknown>();
  const items = useMemo(() => {
    const matches = matcher(filter);
    return rows.filter(
      ({ key, value, condition = "", change }) => (change || !changedOnly || !draft) && matches(key, value, condition),
    );
  }, [rows, filter, changedOnly, !draft]);

  const apply = (change: KeyEdit) => {
    const applied = editing.then(async () => {
      setFailure(undefined);
      const { verdict, ...content } = await tryDraft(doc, draftOf(doc) ?? live, [change]);
      if (verdict.fault) throw new Error(describeFault(verdict.fault));
      edit(content);
    });
    editing = applied.catch(() => undefined);
    return applied;
  };
  const ask = (row?: Row) => openDialog((close) => <KeyDialog row={row} rows={rows} apply={apply} close={close} />);
  const actions = (row: Row) =>
    row.change !== "removed" && (
      <>
        <Button kind="quiet" icon="pencil" label={t("Change {key}", { key: row.key })} onClick={() => ask(row)} />
        <Button
          kind="quiet"
          icon="trash"
          label={t("Delete {name}", { name: row.key })}
          onClick={() => apply({ op: "delete", key: row.key, part: row.part }).catch(setFailure)}
        />
      </>
    );
  return (
    <>
      <div class="toolbar">
        <Filter label={t("Filter keys and values")} value={filter} onValue={setFilter} />
        <span class="muted optional">
          {t("Keys: {count}", { count: formatCount(items.filter(({ change }) => change !== "removed").length) })}
        </span>
        <span class="spacer" />
        {draft && (
          <Check value={changedOnly} onValue={setChangedOnly}>
            {t("Only my changes")}
          </Check>
        )}
        <Check value={revealed} onValue={setRevealed}>
          {t("Show secrets")}
        </Check>
        {editable && (
          <Button icon="plus" onClick={() => ask()}>
            {t("Add a key")}
          </Button>
        )}
      </div>
      <Problem error={failure} />
      <LongTable
        label={t("Keys")}
        items={items}
        keyOf={(row) => `${idOfKey(row)}${row.change === "removed"}`}
        classOf={({ change }) => change}
        empty={rows.length ? t("Nothing matches.") : t("This document has no keys yet.")}
        columns={[
          { title: t("Key"), class: "mono", cell: (row) => <KeyName of={row} /> },
          {
            title: t("Value"),
            class: "mono",
            width: "minmax(0, 1.2fr)",
            cell: ({ key, value }) => <Value name={key} value={value} revealed={revealed} />,
          },
          editable && {
            title: t("Change"),
            class: "optional unlabelled",
            width: "6rem",
            cell: ({ change }) => change && <ChangeBadge change={change} />,
          },
          editable && { title: t("Actions"), class: "actions", width: "5rem", cell: actions },
        ]}
      />
    </>
  );
}
