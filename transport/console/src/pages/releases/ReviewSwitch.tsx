import { call } from "../../api/client";
import type { Body } from "../../api/types";
import { t } from "../../i18n";
import { reviewed } from "../../state/releases";
import { mayThroughout } from "../../state/session";
import { Button } from "../../ui/controls";
import { confirm } from "../../ui/dialogs";

export function ReviewSwitch({ namespace }: { namespace: string }) {
  if (!reviewed.data || !mayThroughout("admin", namespace)) return null;
  const required = !reviewed.data.includes(namespace);
  const action = required ? t("Require approval") : t("Stop requiring approval");
  const text = required
    ? t("Every change in {name}, by any user, token or program, will need a second person's approval.", {
        name: namespace,
      })
    : t("Editors of {name} will publish without approval. The audit trail records this.", { name: namespace });
  const run = () =>
    call("PUT", ["review", namespace], { body: { required } satisfies Body<"putReview"> }).finally(reviewed.reload);
  return (
    <Button icon="approve" onClick={() => confirm({ title: action, text, action, safe: required, run })}>
      {action}
    </Button>
  );
}
