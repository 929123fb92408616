import { useState } from "preact/hooks";
import { t } from "../i18n";
import { isSecret, mask } from "../text/secrets";
import { Button } from "./controls";

const longest = 2000;

/** Text that is truncated to one line, and shown whole on hover. */
export const Clipped = ({ text }: { text: string }) => (
  <span class="clipped" title={text}>
    {text}
  </span>
);

/** A key's value. One that looks like a password is hidden until it is asked for. */
export function Value({ name, value, revealed }: { name: string; value: string; revealed?: boolean }) {
  const [asked, setAsked] = useState(false);
  if (value === "") return <span class="blank">{t("empty")}</span>;
  const text = (
    <Clipped text={(value.length > longest ? `${value.slice(0, longest)}…` : value).replace(/\r?\n/g, "↵")} />
  );
  if (revealed || !isSecret(name, value)) return text;
  return (
    <span class="secret">
      {asked ? text : mask}
      <Button
        kind="quiet"
        icon="eye"
        label={t("Show {key}", { key: name })}
        pressed={asked}
        onClick={() => setAsked(!asked)}
      />
    </span>
  );
}
