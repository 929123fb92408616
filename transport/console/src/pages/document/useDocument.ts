import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { current, historyOf, snapshotIn } from "../../api/documents";
import type { Version } from "../../api/openapi";
import { type Content, type DocId, type Snapshot, nameOf, isSameContentLater, sameContent } from "../../api/types";
import { watch } from "../../api/watch";
import { type Draft, draftOf, dropDraft, saveDraft } from "../../state/drafts";
import { proposals, rollouts } from "../../state/releases";
import { may } from "../../state/session";
import { useLoad } from "../../ui/hooks";

/** What every tab of a document is given. */
export interface OpenDocument {
  doc: DocId;
  /** The published version, kept current. */
  live: Snapshot;
  draft?: Draft;
  /** The draft if there is one, and else the published version. */
  working: Content;
  latest?: Version;
  editable: boolean;
  edit: (content: Content) => void;
  /** Shows a version that this page has published, without waiting for the watch. */
  accept: (published?: Snapshot) => void;
}

export interface DocumentState {
  doc: DocId;
  opened?: OpenDocument;
  error?: unknown;
  retry: () => void;
}

export function useDocument(namespace: string, dataId: string): DocumentState {
  const doc = useMemo(() => ({ namespace, dataId }), [namespace, dataId]);
  const [live, setLive] = useState<Snapshot>();
  const [refusal, setRefusal] = useState<unknown>();
  const accept = (next?: Snapshot) =>
    next && setLive((shown) => (shown && shown.version >= next.version ? shown : next));

  // The first read is a plain request, so that the page opens even behind a proxy that buffers streams.
  const first = useLoad(async () => {
    const snapshot = await current(doc);
    setRefusal(undefined);
    accept(snapshot);
    return snapshot;
  }, [doc]);
  useEffect(() => {
    if (!first.data) return;
    return watch(
      { doc: nameOf(doc) },
      first.data.version,
      (update) => {
        setRefusal(undefined);
        accept(snapshotIn(update));
      },
      setRefusal,
    );
  }, [first.data]);
  const latest = useLoad(() => (live?.exists ? historyOf(doc) : undefined), [live]).data?.find(
    ({ version }) => version === live?.version,
  );

  const draft = draftOf(doc);
  useEffect(() => {
    if (draft && live?.exists && live.version > draft.base.version && sameContent(draft, live)) dropDraft(doc);
    else if (draft && live && !draft.proposal && isSameContentLater(draft.base, live)) saveDraft(doc, live, draft);
  }, [draft, live]);
  // Each step of a rollout and each approval gives the document a new version, so a new version reloads those lists.
  // During a burst of versions, only one reload is in flight.
  const askedAt = useRef<number>();
  useEffect(() => {
    if (!rollouts.fresh || askedAt.current === live?.version) return;
    askedAt.current = live?.version;
    rollouts.reload();
    proposals.reload();
  }, [live?.version, rollouts.fresh]);

  const error = first.error ?? refusal;
  if (!live || error) return { doc, error, retry: first.reload };
  const edit = (content: Content) => saveDraft(doc, draftOf(doc)?.base ?? live, content);
  return {
    doc,
    retry: first.reload,
    opened: { doc, live, draft, working: draft ?? live, latest, editable: may("editor", doc), edit, accept },
  };
}
