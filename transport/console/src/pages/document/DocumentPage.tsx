import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { docPath } from "../../api/documents";
import { type DocId, conditionOf, hasKeys, nameOf, isSameContentLater } from "../../api/types";
import { type Phrase, formatSize, t } from "../../i18n";
import { cloneDocument, confirmDiscard, publishDraft, uploadOver } from "../../publish/actions";
import { publish } from "../../publish/PublishDialog";
import { draftOf, dropDraft } from "../../state/drafts";
import { latestRenewalOf } from "../../state/releases";
import { docHref, href } from "../../state/route";
import { may, maySomewhere } from "../../state/session";
import { fromBase64, sizeOfBase64 } from "../../text/binary";
import { fileNameOf, formatOfUpload } from "../../text/suffixes";
import { Badge, Button, Tabs, Time } from "../../ui/controls";
import { Upload, download, readFile } from "../../ui/files";
import { Icon } from "../../ui/Icon";
import { Empty, Loading, PageHead, Problem } from "../../ui/notices";
import { SchemaEditor } from "../releases/SchemaEditor";
import { ProposalBanner, RolloutBanner } from "./Banners";
import { BlameTab } from "./BlameTab";
import { ClientsTab } from "./ClientsTab";
import { HistoryTab } from "./HistoryTab";
import { KeysTab } from "./KeysTab";
import { RolloutTab } from "./RolloutTab";
import { RuleTab } from "./RuleTab";
import { TextTab } from "./TextTab";
import { type DocumentState, type OpenDocument, useDocument } from "./useDocument";

interface Tab {
  name: string;
  title: Phrase;
  shown?: (state: DocumentState) => boolean;
  /** Returns undefined if the tab needs the document and that has not loaded. */
  render: (state: DocumentState) => VNode | undefined;
}

const isKeyed = (opened?: OpenDocument) => !opened || hasKeys(opened.working.format);
const orAbsent = (opened: OpenDocument, content: VNode) =>
  opened.live.exists || opened.draft ? content : <Absent doc={opened.doc} />;

const tabs: Tab[] = [
  {
    name: "keys",
    title: "Keys",
    shown: ({ opened }) => isKeyed(opened),
    render: ({ opened }) => opened && orAbsent(opened, <KeysTab {...opened} />),
  },
  {
    name: "text",
    title: "Text",
    render: ({ opened }) =>
      opened &&
      orAbsent(opened, opened.working.format === "binary" ? <BinaryContent {...opened} /> : <TextTab {...opened} />),
  },
  { name: "history", title: "History", render: ({ opened }) => opened && <HistoryTab {...opened} /> },
  {
    name: "blame",
    title: "Who changed what",
    shown: ({ opened }) => isKeyed(opened) && opened?.live.exists !== false,
    render: ({ opened }) => opened && <BlameTab {...opened} />,
  },
  {
    name: "clients",
    title: "Clients",
    shown: ({ doc }) => may("editor", doc),
    render: ({ opened }) => opened && <ClientsTab doc={opened.doc} version={opened.live.version} />,
  },
  { name: "rollout", title: "Rollout", render: ({ opened }) => opened && <RolloutTab {...opened} /> },
  {
    name: "schema",
    title: "Schema",
    render: ({ doc }) => (
      <SchemaEditor kind="document" name={nameOf(doc)} path={docPath(doc, "schema")} editable={may("admin", doc)} />
    ),
  },
  // This tab works without the document, so that an admin whom an address rule shuts out can still change the rule.
  {
    name: "access",
    title: "Access",
    shown: ({ doc }) => may("admin", doc),
    render: ({ doc, retry }) => <RuleTab doc={doc} onSaved={retry} />,
  },
];

function Absent({ doc }: { doc: DocId }) {
  return (
    <Empty title={t("This document does not exist")}>
      <p>{t("If it was deleted, it can be restored from its history.")}</p>
      <a class="button" href={docHref(doc, "history")}>
        {t("Open its history")}
      </a>
    </Empty>
  );
}

function BinaryContent({ working }: OpenDocument) {
  return (
    <Empty title={t("Binary content, {size}", { size: formatSize(sizeOfBase64(working.text)) })}>
      <p>{t("It is kept byte for byte. Download it, or upload a file in its place.")}</p>
    </Empty>
  );
}

function Actions({ doc, live, working, editable, accept }: OpenDocument) {
  const upload = async ([file]: File[]) => {
    if (!file) return;
    const format = formatOfUpload(file.name, doc.dataId, working.format);
    const read = await readFile(file, format);
    if (read) await uploadOver(doc, live, { format, ...read }, accept);
  };
  const remove = async () =>
    accept((await publish({ doc, base: live, title: t("Delete {name}", { name: nameOf(doc) }) }))?.published);
  return (
    <>
      <a class="button" href={href(["compare"], { a: nameOf(doc) })}>
        <Icon name="compare" />
        {t("Compare")}
      </a>
      {maySomewhere("editor") && (
        <Button icon="copy" onClick={() => cloneDocument(doc, live)}>
          {t("Clone")}
        </Button>
      )}
      <Button
        icon="download"
        label={t("Download")}
        onClick={() =>
          download(fileNameOf(doc.dataId, live.format), live.format === "binary" ? fromBase64(live.text) : live.text)
        }
      />
      {editable && <Upload compact onFiles={(files) => void upload(files)} />}
      {editable && <Button icon="trash" label={t("Delete document")} onClick={remove} />}
    </>
  );
}

function DraftBar({ doc, live, draft, editable, accept }: OpenDocument) {
  const review = () => {
    const newest = draftOf(doc);
    if (newest && editable && !document.querySelector("dialog[open]")) void publishDraft(newest, accept);
  };
  useLayoutEffect(() => {
    const reviewOnSave = (event: KeyboardEvent) => {
      if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      review();
    };
    addEventListener("keydown", reviewOnSave);
    return () => removeEventListener("keydown", reviewOnSave);
  }, [editable]);
  if (!draft) return null;
  const overtaken = conditionOf(live) !== conditionOf(draft.base) && !isSameContentLater(draft.base, live);
  const proposed = latestRenewalOf(draft.proposal)?.state === "open";
  return (
    <section class={`draft-bar ${overtaken ? "overtaken" : ""}`} aria-label={t("Your draft")}>
      <p role="status">
        <strong>
          {overtaken
            ? t("The document changed while you were working.")
            : proposed
              ? t("You have proposed these changes.")
              : t("You have unpublished changes.")}
        </strong>{" "}
        <span class="optional">
          {overtaken ? t("Review shows both versions.") : t("They are kept in this browser.")}
        </span>
      </p>
      <div class="row">
        <Button onClick={async () => (await confirmDiscard(doc)) && dropDraft(doc)}>{t("Discard")}</Button>
        {editable && (
          <Button kind={proposed ? undefined : "primary"} onClick={review}>
            {t("Review and publish")}
          </Button>
        )}
      </div>
    </section>
  );
}

function About({ live, latest, editable }: OpenDocument) {
  if (!live.exists) return <Badge tone="warn">{t("not published")}</Badge>;
  return (
    <>
      <Badge>{live.format}</Badge>
      {!editable && <Badge>{t("read only")}</Badge>}
      <span>{t("Version {version}", { version: live.version })}</span>
      {latest && (
        <>
          <span>{latest.author}</span>
          <Time of={latest.time} />
          {latest.message && <span class="clipped optional">{latest.message}</span>}
        </>
      )}
    </>
  );
}

export function DocumentPage({ namespace, dataId, tab }: DocId & { tab?: string }) {
  const state = useDocument(namespace, dataId);
  const { doc, opened, error, retry } = state;
  const shown = tabs.filter((candidate) => candidate.shown?.(state) ?? true);
  const chosen = shown.find(({ name }) => name === tab) ?? shown[0];
  const heading = (
    <>
      <a href={href(["docs", namespace])}>{namespace}</a>
      <span class="slash">/</span>
      {dataId}
    </>
  );
  return (
    <>
      <PageHead title={nameOf(doc)} heading={heading} about={opened ? <About {...opened} /> : " "}>
        {opened?.live.exists && <Actions {...opened} />}
      </PageHead>
      {opened && chosen?.name !== "rollout" && <RolloutBanner {...opened} />}
      {opened && <ProposalBanner {...opened} />}
      <Tabs
        label={t("Views of the document")}
        tabs={shown.map(({ name, title }) => ({
          href: docHref(doc, name),
          title: t(title),
          current: name === chosen?.name,
        }))}
      />
      {chosen?.render(state) ?? (error ? <Problem error={error} retry={retry} /> : <Loading />)}
      {opened && <DraftBar {...opened} />}
    </>
  );
}
