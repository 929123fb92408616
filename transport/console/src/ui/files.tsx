import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Format } from "../api/openapi";
import { t } from "../i18n";
import { toBase64 } from "../text/binary";
import { Button, Field, Select } from "./controls";
import { Dialog, openDialog } from "./dialogs";

function decode(bytes: Uint8Array, charset: string) {
  try {
    return new TextDecoder(charset, { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

const charsets: [string, string][] = [
  ["gb18030", "GBK, GB18030"],
  ["big5", "Big5"],
  ["shift_jis", "Shift JIS"],
  ["euc-kr", "EUC-KR"],
  ["windows-1252", "ISO-8859-1, Windows-1252"],
];

/** The text of a file. It has a format only if that must be binary. */
interface FileText {
  text: string;
  format?: "binary";
}

const asBinary = (bytes: Uint8Array): FileText => ({ text: toBase64(bytes), format: "binary" });

function CharsetDialog({ name, bytes, close }: { name: string; bytes: Uint8Array; close: (read?: FileText) => void }) {
  const [charset, setCharset] = useState("gb18030");
  const text = charset === "binary" ? "" : decode(bytes, charset);
  return (
    <Dialog
      title={t("{name} is not UTF-8", { name })}
      action={t("Continue")}
      disabled={text === undefined}
      onSubmit={() => close(charset === "binary" ? asBinary(bytes) : { text: text ?? "" })}
      onCancel={close}
    >
      <Field
        label={t("Encoding")}
        hint={text === undefined ? t("The file is not in this encoding.") : /[^\0-\x7f].{0,60}/.exec(text)?.[0]}
      >
        <Select
          value={charset}
          onValue={setCharset}
          options={[...charsets, ["binary", t("Not text: keep its bytes")]]}
        />
      </Field>
    </Dialog>
  );
}

/**
 * Decodes a file as the server would: it honours a byte-order mark and never guesses. If the file is not UTF-8, it asks
 * the user.
 */
export async function readFile(file: File, format?: Format): Promise<FileText | undefined> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (format === "binary") return asBinary(bytes);
  const marked = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()];
  const text = decode(bytes, marked ?? "utf-8");
  return text !== undefined
    ? { text }
    : openDialog<FileText>((close) => <CharsetDialog name={file.name} bytes={bytes} close={close} />);
}

export function download(name: string, content: BlobPart) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** A button that takes files, and that also takes those dropped anywhere on the page. */
export function Upload({
  onFiles,
  multiple,
  compact,
}: {
  onFiles: (files: File[]) => void;
  multiple?: boolean;
  compact?: boolean;
}) {
  const input = useRef<HTMLInputElement>(null);
  const [hovering, setHovering] = useState(false);
  useLayoutEffect(() => {
    const listening = new AbortController();
    const handle = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      // Without this, the editor would insert the file and the browser would open it.
      event.preventDefault();
      event.stopPropagation();
      if (document.querySelector("dialog[open]")) return;
      setHovering(event.type === "dragover");
      if (event.type === "drop") onFiles([...event.dataTransfer.files]);
    };
    for (const type of ["dragover", "dragleave", "drop"] as const)
      addEventListener(type, handle, { capture: true, signal: listening.signal });
    return () => listening.abort();
  }, [onFiles]);
  const chosen = ({ currentTarget }: { currentTarget: HTMLInputElement }) => {
    onFiles([...(currentTarget.files ?? [])]);
    currentTarget.value = "";
  };
  return (
    <>
      <Button icon="upload" label={compact ? t("Upload") : undefined} onClick={() => input.current?.click()}>
        {!compact && t("Upload")}
      </Button>
      <input ref={input} type="file" hidden multiple={multiple} onChange={chosen} />
      {hovering && (
        <div class="drop-zone">{t("Drop to upload. You will see the changes before they are published.")}</div>
      )}
    </>
  );
}
