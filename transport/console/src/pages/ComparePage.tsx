import { contentAt, keyChanges } from "../api/documents";
import { type DocId, hasKeys, nameOf, parseName } from "../api/types";
import { t } from "../i18n";
import { param, setParams } from "../state/route";
import { Changes } from "../ui/Changes";
import { Button } from "../ui/controls";
import { DocumentPicker } from "../ui/DocumentPicker";
import { useLoad } from "../ui/hooks";
import { Await, Empty, PageHead } from "../ui/notices";

function Comparison({ left, right }: { left: DocId; right: DocId }) {
  const loaded = useLoad(
    () => Promise.all([contentAt(left), contentAt(right), keyChanges(left, { with: nameOf(right) })]),
    [],
  );
  return (
    <Await loaded={loaded}>
      {([before, after, keys]) => (
        <Changes
          first="keys"
          before={before.text}
          after={after.text}
          labels={[nameOf(left), nameOf(right)]}
          formats={[before.format, after.format]}
          keys={hasKeys(before.format) && hasKeys(after.format) ? keys : undefined}
        />
      )}
    </Await>
  );
}

export function ComparePage() {
  const [a, b] = [param("a"), param("b")];
  const [left, right] = [parseName(a), parseName(b)];
  return (
    <>
      <PageHead
        title={t("Compare")}
        about={t("Two documents, such as staging and production. Their formats may differ.")}
      />
      <div class="compare-pickers">
        <DocumentPicker label={t("First document")} value={a} onPick={(name) => setParams({ a: name })} />
        <Button icon="compare" label={t("Swap")} onClick={() => setParams({ a: b, b: a })} />
        <DocumentPicker label={t("Second document")} value={b} onPick={(name) => setParams({ b: name })} />
      </div>
      {left && right ? (
        <Comparison key={`${a} ${b}`} left={left} right={right} />
      ) : (
        <Empty title={t("Choose two documents")} />
      )}
    </>
  );
}
