import { type ComponentChildren, Fragment, type InputHTMLAttributes } from "preact";
import { language, t } from "../i18n";
import { Icon, type IconName } from "./Icon";
import { toast } from "./toasts";

interface ButtonProps {
  children?: ComponentChildren;
  icon?: IconName;
  /** The accessible name, for a button that shows only an icon or whose text says too little. */
  label?: string;
  kind?: "primary" | "danger" | "quiet";
  submit?: boolean;
  disabled?: boolean;
  pressed?: boolean;
  onClick?: () => unknown;
}

export function Button({ children, icon, label, kind, submit, disabled, pressed, onClick }: ButtonProps) {
  return (
    <button
      type={submit ? "submit" : "button"}
      class={`button ${kind ?? ""} ${children ? "" : "bare"}`}
      aria-label={label}
      aria-pressed={pressed}
      title={label}
      disabled={disabled}
      onClick={() => onClick?.()}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function Field({ label, hint, children }: { label: string; hint?: string; children: ComponentChildren }) {
  return (
    <div class="field">
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <small>{hint}</small>}
    </div>
  );
}

interface Bound<T = string> {
  value: T;
  onValue: (value: T) => void;
}

type InputProps = Bound &
  Pick<
    InputHTMLAttributes,
    "required" | "autofocus" | "autocomplete" | "placeholder" | "list" | "readOnly" | "maxLength" | "aria-label"
  >;

export function Input({ onValue, secret, ...rest }: InputProps & { secret?: boolean }) {
  const attributes = {
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: false,
    type: secret ? "password" : "text",
    ...rest,
  } as InputHTMLAttributes;
  return <input {...attributes} onInput={(event) => onValue(event.currentTarget.value)} />;
}

export function Select<T extends string>({
  value,
  onValue,
  options,
  label,
}: Bound<T> & { options: [T, string][]; label?: string }) {
  return (
    <select aria-label={label} value={value} onChange={(event) => onValue(event.currentTarget.value as T)}>
      {options.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Check({
  value,
  onValue,
  disabled,
  children,
}: Bound<boolean> & { disabled?: boolean; children: ComponentChildren }) {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={value}
        disabled={disabled}
        onChange={(event) => onValue(event.currentTarget.checked)}
      />
      {children}
    </label>
  );
}

export function Filter({ value, onValue, label }: Bound & { label: string }) {
  return (
    <span class="filter">
      <Icon name="search" />
      <Input value={value} onValue={onValue} aria-label={label} placeholder={label} />
    </span>
  );
}

/** Returns a function that reports whether any of its texts contains the filter, ignoring case. */
export function matcher(filter: string) {
  const wanted = filter.trim().toLowerCase();
  return (...texts: string[]) => !wanted || texts.some((text) => text.toLowerCase().includes(wanted));
}

export function Segments<T extends string>({
  value,
  onValue,
  options,
  label,
}: Bound<T> & { options: [T, string][]; label: string }) {
  return (
    <div class="segments" role="group" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onValue(option)}>
          {text}
        </button>
      ))}
    </div>
  );
}

export function Tabs({ label, tabs }: { label: string; tabs: { href: string; title: string; current: boolean }[] }) {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(({ href, title, current }) => (
        <a key={title} href={href} aria-current={current && "page"}>
          {title}
        </a>
      ))}
    </nav>
  );
}

export function Badge({ tone, children }: { tone?: "good" | "warn" | "bad" | "accent"; children: ComponentChildren }) {
  return <span class={`badge ${tone ?? ""}`}>{children}</span>;
}

/** A list of labelled values. Those without a value are left out. */
export function Facts({ facts }: { facts: [title: string, value: ComponentChildren][] }) {
  return (
    <dl class="facts">
      {facts
        .filter(([, value]) => value)
        .map(([title, value]) => (
          <Fragment key={title}>
            <dt>{title}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

async function copy(text: string) {
  if (isSecureContext) return navigator.clipboard.writeText(text);
  // Browsers offer the Clipboard API only over HTTPS, so plain HTTP needs the older way to copy.
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  if (!copied) throw new Error();
}

export function Code({ text, label }: { text: string; label: string }) {
  const copyText = () =>
    copy(text).then(
      () => toast(t("Copied")),
      () => toast(t("The browser would not copy. Select the text instead.")),
    );
  return (
    <div class="code">
      <pre tabIndex={0} role="region" aria-label={label}>
        {text}
      </pre>
      <Button icon="copy" label={t("Copy")} onClick={copyText} />
    </div>
  );
}

const clocks = new Map<string, Intl.DateTimeFormat>();

/** Times are absolute, since they are read beside logs and alerts. */
export function Time({ of }: { of: string }) {
  const locale = language();
  if (!clocks.has(locale))
    clocks.set(locale, new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" }));
  return (
    <time dateTime={of} title={of}>
      {clocks.get(locale)?.format(new Date(of))}
    </time>
  );
}
