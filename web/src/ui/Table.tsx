import "./Table.css";

import type { ReactNode } from "react";

import type { Paged } from "../live/useLive";
import { Link, type Target } from "./Link";
import { Listing } from "./Loaded";

export interface Column<T> {
  title: string;
  cell: (row: T) => ReactNode;
  /** In rem. Columns without one share what is left. */
  width?: number;
  /** For numbers and buttons. */
  isAtEnd?: boolean;
  /** Left out where there is little room. */
  isMinor?: boolean;
}

interface Props<T> {
  label: string;
  list: Paged<T>;
  columns: (Column<T> | false)[];
  keyOf: (row: T) => string | number;
  /** Where a row leads. Its first cell is the link. */
  linkOf?: (row: T) => Target;
  /** The key of the row that is open. */
  current?: string;
  empty: ReactNode;
}

/** A list from the API, from loading to its last page. */
export function Table<T>({ label, list, keyOf, linkOf, current, empty, ...props }: Props<T>) {
  const columns = props.columns.filter((column) => column !== false);
  const traits = ({ isAtEnd, isMinor }: Column<T>) => ({
    "data-end": isAtEnd,
    "data-minor": isMinor,
  });

  return (
    <Listing list={list} empty={empty}>
      {(rows) => (
        <div className="table box">
          <table aria-label={label}>
            <thead>
              <tr>
                {columns.map((column) => (
                  <th
                    key={column.title}
                    {...traits(column)}
                    style={{ width: column.width && `${column.width}rem` }}
                  >
                    {column.title}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.map((row) => (
                <tr key={keyOf(row)} aria-current={String(keyOf(row)) === current || undefined}>
                  {columns.map((column, index) => (
                    <td key={column.title} {...traits(column)}>
                      {index === 0 && linkOf ? (
                        <Link className="row-link" {...linkOf(row)}>
                          {column.cell(row)}
                        </Link>
                      ) : (
                        column.cell(row)
                      )}
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </Listing>
  );
}
