import "./Facts.css";

import type { ReactNode } from "react";

interface SectionProps {
  title: string;
  /** A sentence above the facts, or in place of them. */
  note?: string | null;
  children?: ReactNode;
}

export function FactSection({ title, note, children }: SectionProps) {
  return (
    <section className="facts" aria-label={title}>
      <h3>{title}</h3>
      {note && <p className="muted">{note}</p>}
      {children && <dl>{children}</dl>}
    </section>
  );
}

/** One labelled value. A fact that is not known takes no room. */
export function Fact({ label, children }: { label: string; children: ReactNode }) {
  if (children == null || children === false || children === "") return null;
  return (
    <div>
      <dt>{label}</dt>
      <dd>{children}</dd>
    </div>
  );
}

interface ListProps {
  label: string;
  values: string[] | null | undefined;
  /** What an empty list means, where that is worth saying. */
  whenEmpty?: string;
}

export function ListFact({ label, values, whenEmpty }: ListProps) {
  if (!values?.length) return <Fact label={label}>{whenEmpty}</Fact>;
  return (
    <Fact label={label}>
      <ul className="fact-chips">
        {values.map((value, index) => (
          <li key={index} className="chip">
            {value}
          </li>
        ))}
      </ul>
    </Fact>
  );
}
