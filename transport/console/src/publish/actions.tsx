import { useState } from "preact/hooks";
import { current, tryDraft } from "../api/documents";
import type { Format } from "../api/openapi";
import { type Content, type DocId, type Snapshot, formats, nameOf } from "../api/types";
import { t } from "../i18n";
import { type Draft, draftOf, dropDraft, markProposed, saveDraft } from "../state/drafts";
import { namespaces } from "../state/namespaces";
import { docHref, go } from "../state/route";
import { formatOfFile, formatOfUpload } from "../text/suffixes";
import { Field, Input, Select } from "../ui/controls";
import { Dialog, confirm, openDialog } from "../ui/dialogs";
import { readFile } from "../ui/files";
import { publish } from "./PublishDialog";

export async function publishDraft({ doc, base, text, format }: Draft, onPublished?: (published: Snapshot) => void) {
  let last: Content = { text, format };
  const onRebase = (latest: Snapshot, next: Content) => saveDraft(doc, latest, (last = next));
  const outcome = await publish({ doc, base, next: last, onRebase, title: t("Publish {name}", { name: nameOf(doc) }) });
  if (!outcome) return undefined;
  const { published, proposal } = outcome;
  if (published) onPublished?.(published);
  // The user may have edited the draft in another tab while the dialog was open.
  const kept = draftOf(doc);
  if (kept && kept.text !== last.text) saveDraft(doc, published ?? kept.base, kept);
  else if (proposal) markProposed(doc, proposal);
  else dropDraft(doc);
  return outcome;
}

export async function confirmDiscard(doc: DocId) {
  const text = t("Your unpublished changes to {name} will be lost.", { name: nameOf(doc) });
  return !draftOf(doc) || confirm({ title: t("Discard your draft?"), text, action: t("Discard") });
}

/** Makes a file's text the draft, and offers to publish it. */
export async function uploadOver(
  doc: DocId,
  base: Snapshot,
  content: Content,
  onPublished?: (published: Snapshot) => void,
) {
  if (!(await confirmDiscard(doc))) return undefined;
  saveDraft(doc, base, content);
  return publishDraft({ doc, base, ...content }, onPublished);
}

interface Target {
  doc: DocId;
  base: Snapshot;
  /** Empty content in the chosen format. */
  blank: Content;
}

interface TargetQuestion extends Partial<DocId> {
  title: string;
  /** If this is set, the user cannot choose the format. */
  format?: Format;
  suggestedFormat?: Format;
  mayExist?: boolean;
}

function TargetDialog({ question, close }: { question: TargetQuestion; close: (target?: Target) => void }) {
  const [namespace, setNamespace] = useState(question.namespace ?? "");
  const [dataId, setDataId] = useState(question.dataId ?? "");
  const [format, setFormat] = useState<Format | "">(question.format ?? question.suggestedFormat ?? "");
  const submit = async () => {
    const doc = { namespace: namespace.trim().normalize(), dataId: dataId.trim().normalize() };
    // A URL cannot hold these names, so the server could not say why it refuses them.
    if (Object.values(doc).some((name) => /^\.*$/.test(name)))
      throw new Error(t("A name cannot be empty or start with a dot."));
    const empty = await tryDraft(doc, { text: "", format: format || undefined });
    const base = await current(doc);
    if (!question.mayExist && (base.exists || draftOf(doc)))
      throw new Error(t("{name} already exists. Choose another name.", { name: nameOf(doc) }));
    close({ doc, base, blank: { text: empty.format === "json" ? "{}\n" : "", format: empty.format } });
  };
  return (
    <Dialog title={question.title} action={t("Continue")} onSubmit={submit} onCancel={close}>
      <Field
        label={t("Namespace")}
        hint={t("Usually an application or a team. A new one is created with its first document.")}
      >
        <Input
          value={namespace}
          onValue={setNamespace}
          required
          list="known-namespaces"
          placeholder="shop"
          autofocus={!question.namespace}
        />
      </Field>
      <datalist id="known-namespaces">
        {namespaces.data?.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <Field label={t("Name")} hint={t("Letters, digits and . _ - :")}>
        <Input value={dataId} onValue={setDataId} required placeholder="prod.yaml" autofocus={!!question.namespace} />
      </Field>
      {!question.format && (
        <Field label={t("Format")}>
          <Select
            value={format}
            onValue={setFormat}
            options={[["", t("From the name")], ...formats.map((name): [Format, string] => [name, name])]}
          />
        </Field>
      )}
    </Dialog>
  );
}

const askTarget = (question: TargetQuestion) =>
  openDialog<Target>((close) => <TargetDialog question={question} close={close} />);

export async function createDocument(namespace?: string) {
  const target = await askTarget({ title: t("New document"), namespace });
  if (!target) return;
  saveDraft(target.doc, target.base, target.blank);
  go(docHref(target.doc, "text"));
}

/** Publishes files one by one, and stops when the user cancels one. */
export async function uploadDocuments(files: File[], namespace?: string) {
  for (const file of files) {
    let read = await readFile(file, formatOfFile(file.name));
    if (!read) return;
    const title = t("Upload {name}", { name: file.name });
    const suggestedFormat = formatOfFile(file.name);
    const target = await askTarget({
      title,
      namespace,
      dataId: file.name,
      format: read.format,
      suggestedFormat,
      mayExist: true,
    });
    if (!target) return;
    const { doc, base, blank } = target;
    namespace = doc.namespace;
    const format =
      base.exists && blank.format === suggestedFormat
        ? formatOfUpload(file.name, doc.dataId, base.format)
        : blank.format;
    if (format === "binary") read = (await readFile(file, format)) ?? read;
    const outcome = await uploadOver(doc, base, { format, ...read });
    if (!outcome) return go(docHref(target.doc, "text"));
    if (outcome.published && files.length === 1) go(docHref(target.doc));
  }
}

export async function cloneDocument(source: DocId, next: Content) {
  const title = t("Clone {name}", { name: nameOf(source) });
  const target = await askTarget({ title, ...source, format: next.format });
  if (!target) return;
  const outcome = await publish({
    ...target,
    next,
    title: t("Publish {name}", { name: nameOf(target.doc) }),
    message: title,
  });
  if (outcome?.published) go(docHref(target.doc));
}
