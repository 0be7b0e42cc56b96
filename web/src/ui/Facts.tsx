import "./Facts.css";

import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

interface SectionProps {
  title: string;
  /** False where a page repeats the section, since landmarks must differ in name. */
  isLandmark?: boolean;
  children?: ReactNode;
}

/** `note` is a sentence above the facts, or in place of them. */
export function FactSection({
  note,
  children,
  ...section
}: SectionProps & { note?: string | null }) {
  return (
    <PlainSection {...section}>
      {note && <p className="muted prose">{note}</p>}
      {children && <dl>{children}</dl>}
    </PlainSection>
  );
}

export function PlainSection({ title, isLandmark = true, children }: SectionProps) {
  return (
    <section className="facts" aria-label={isLandmark ? title : undefined}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

interface FoldedProps {
  title: string;
  /** How much there is inside. */
  hint?: string;
  children: ReactNode;
}

/** A long section, whose content exists only while it is unfolded. */
export function FoldedSection({ title, hint, children }: FoldedProps) {
  const [open, setOpen] = useState(false);
  return (
    <section className="facts" aria-label={title}>
      <h3>
        <button className="fold" aria-expanded={open} onClick={() => setOpen(!open)}>
          <ChevronRight />
          {title} <span className="muted">{hint}</span>
        </button>
      </h3>
      {open && children}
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
