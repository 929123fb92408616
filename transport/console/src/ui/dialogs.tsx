import { signal } from "@preact/signals";
import { type ComponentChildren, Fragment } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { t } from "../i18n";
import { Button, Field, Input } from "./controls";
import { useAction } from "./hooks";
import { Problem } from "./notices";

interface Opened {
  content: ComponentChildren;
  close: () => void;
}

const stack = signal<Opened[]>([]);

addEventListener("hashchange", () => stack.peek().forEach((dialog) => dialog.close()));

/** Shows a dialog, and resolves with what it closes with: undefined if it is cancelled. */
export function openDialog<T>(make: (close: (result?: T) => void) => ComponentChildren) {
  return new Promise<T | undefined>((resolve) => {
    const close = (result?: T) => {
      stack.value = stack.value.filter((other) => other !== opened);
      resolve(result);
    };
    const opened = { content: make(close), close };
    stack.value = [...stack.value, opened];
  });
}

export function Dialogs() {
  return (
    <>
      {stack.value.map((dialog) => (
        <Fragment key={dialog}>{dialog.content}</Fragment>
      ))}
    </>
  );
}

interface DialogProps {
  title: string;
  children: ComponentChildren;
  /** The text of the button that submits. */
  action: string;
  onSubmit: () => unknown;
  /** Adds a Cancel button. */
  onCancel?: () => void;
  /** Called on Escape; the default is `onCancel`. Without either, the dialog stays open. */
  onDismiss?: () => void;
  /** Shown beside the buttons, where it stays in sight while the rest scrolls. */
  footer?: ComponentChildren;
  disabled?: boolean;
  danger?: boolean;
  wide?: boolean;
}

/** A modal form. If `onSubmit` throws, the dialog shows the error and stays open. */
export function Dialog({
  title,
  children,
  action,
  onSubmit,
  onCancel,
  onDismiss = onCancel,
  footer,
  disabled,
  danger,
  wide,
}: DialogProps) {
  const element = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const { busy, error, run } = useAction();
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  const submit = (event: Event) => {
    event.preventDefault();
    if (!disabled) run(onSubmit);
  };
  const closed = () => {
    // Leaving the page also closes a dialog, and that must not count as the user's answer.
    if (!element.current?.isConnected) return;
    if (onDismiss && !busy) onDismiss();
    else element.current.showModal();
  };
  return (
    <dialog ref={element} class={wide ? "wide" : ""} aria-labelledby={titleId} onClose={closed}>
      <form onSubmit={submit} aria-busy={busy}>
        <h2 id={titleId}>{title}</h2>
        <div class="dialog-body">{children}</div>
        <Problem error={error} />
        <div class="dialog-foot">
          {footer}
          <div class="row">
            {onCancel && (
              <Button disabled={busy} onClick={onCancel}>
                {t("Cancel")}
              </Button>
            )}
            <Button submit kind={danger ? "danger" : "primary"} disabled={disabled}>
              {action}
            </Button>
          </div>
        </div>
      </form>
    </dialog>
  );
}

/** Guards a dangerous action. Returns an input, and whether the user has typed the name into it. */
export function useTypedConfirmation(name?: string): [field: ComponentChildren, confirmed: boolean] {
  const [typed, setTyped] = useState("");
  const field = name && (
    <Field label={t("Type {name} to confirm", { name })}>
      <Input value={typed} onValue={setTyped} autofocus />
    </Field>
  );
  return [field, !name || typed.trim() === name];
}

interface Question {
  title: string;
  text: string;
  action: string;
  typed?: string;
  safe?: boolean;
  /** The action itself. The dialog stays open while it runs, and shows its error. */
  run?: () => unknown;
}

function Confirmation({ title, text, action, typed, safe, run, close }: Question & { close: (yes?: true) => void }) {
  const [field, confirmed] = useTypedConfirmation(typed);
  const submit = async () => {
    await run?.();
    close(true);
  };
  return (
    <Dialog title={title} action={action} danger={!safe} disabled={!confirmed} onSubmit={submit} onCancel={close}>
      <p>{text}</p>
      {field}
    </Dialog>
  );
}

export const confirm = (question: Question) =>
  openDialog<true>((close) => <Confirmation {...question} close={close} />);
