import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

interface Column<T> {
  title: string;
  cell: (item: T) => ComponentChildren;
  /** `mono`, `muted`, `number`, `actions`, `unlabelled`, or `optional` for a column that a narrow screen leaves out. */
  class?: string;
  /** The column's width in a LongTable, as a CSS grid track. */
  width?: string;
}

interface TableProps<T> {
  label: string;
  columns: (Column<T> | false)[];
  items: T[];
  keyOf: (item: T) => string | number;
  empty: string;
  classOf?: (item: T) => string | undefined;
}

const heading = <T,>(column: Column<T>) =>
  /actions|unlabelled/.test(column.class ?? "") ? <span class="unseen">{column.title}</span> : column.title;

/** For a list that is short enough to draw whole, and whose cells may wrap. */
export function Table<T>({ label, items, keyOf, empty, classOf, ...props }: TableProps<T>) {
  const columns = props.columns.filter((column) => column !== false);
  return (
    <div class="table" tabIndex={0} role="region" aria-label={label}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.title} class={column.class}>
                {heading(column)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {items.map((item) => (
            <tr key={keyOf(item)} class={classOf?.(item)}>
              {columns.map((column) => (
                <td key={column.title} class={column.class} data-title={column.title}>
                  <div>{column.cell(item)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {items.length === 0 && <p class="none">{empty}</p>}
    </div>
  );
}

/** This must match `.long-table .line` in tables.css. */
const rowHeight = 38;
/** Rows are drawn in batches of this size, with one more batch beyond each edge of the viewport. */
const step = 10;

/** For a list of any length: it draws only the rows in sight, one line each. */
export function LongTable<T>({ label, items, keyOf, empty, classOf, ...props }: TableProps<T>) {
  const columns = props.columns.filter((column) => column !== false);
  const scroller = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  const follow = () => setTop(Math.floor((scroller.current?.scrollTop ?? 0) / rowHeight / step) * step);
  useLayoutEffect(follow, [items.length]);
  const count = Math.ceil(Math.max(innerHeight, screen.height) / rowHeight) + 3 * step;
  const first = Math.max(0, Math.min(top - step, items.length - count));
  const tracks = (shown: Column<T>[]) => shown.map((column) => column.width ?? "minmax(0, 1fr)").join(" ");
  const style = {
    "--least": `${(Math.min(items.length || 2, 6) + 1) * rowHeight + 2}px`,
    "--wide": tracks(columns),
    "--narrow": tracks(columns.filter((column) => !column.class?.includes("optional"))),
  };
  return (
    <div
      class="long-table"
      ref={scroller}
      onScroll={follow}
      style={style}
      tabIndex={0}
      role="table"
      aria-label={label}
      aria-rowcount={items.length + 1}
    >
      <div class="line head" role="row" aria-rowindex={1}>
        {columns.map((column) => (
          <div key={column.title} role="columnheader" class={column.class}>
            {heading(column)}
          </div>
        ))}
      </div>
      <div
        role="rowgroup"
        style={{ height: items.length ? items.length * rowHeight : undefined, paddingTop: first * rowHeight }}
      >
        {items.slice(first, first + count).map((item, i) => (
          <div key={keyOf(item)} class={`line ${classOf?.(item) ?? ""}`} role="row" aria-rowindex={first + i + 2}>
            {columns.map((column) => (
              <div key={column.title} role="cell" class={column.class}>
                {column.cell(item)}
              </div>
            ))}
          </div>
        ))}
        {items.length === 0 && (
          <div role="row">
            <p class="none" role="cell">
              {empty}
            </p>
          </div>
        )}
      </div>
    </div>
  );
}
