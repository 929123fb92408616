import { signal } from "@preact/signals";
import { t } from "../i18n";
import { Icon } from "./Icon";

interface Toast {
  text: string;
  warnings: string[];
}

const shown = signal<Toast[]>([]);
const dismiss = (gone: Toast) => (shown.value = shown.value.filter((other) => other !== gone));

/** A toast with warnings stays until it is dismissed. */
export function toast(text: string, warnings: string[] = []) {
  const added = { text, warnings };
  shown.value = [...shown.value.filter((other) => other.warnings.length), added];
  if (!warnings.length) setTimeout(() => dismiss(added), 4000);
}

export function Toasts() {
  return (
    <div class="toasts" role="status">
      {shown.value.map((item) => (
        <div key={item} class={`toast ${item.warnings.length ? "warn" : ""}`}>
          <div>
            <strong>{item.text}</strong>
            {item.warnings.map((warning) => (
              <p key={warning}>{warning}</p>
            ))}
          </div>
          {item.warnings.length > 0 && (
            <button class="button quiet bare" aria-label={t("Close")} onClick={() => dismiss(item)}>
              <Icon name="close" />
            </button>
          )}
        </div>
      ))}
    </div>
  );
}
