import "./PlainText.css";

/** A document exactly as written. Its Markdown and HTML are never rendered. */
export function PlainText({ text }: { text: string }) {
  return <pre className="plain-text">{text}</pre>;
}

export function Json({ value }: { value: unknown }) {
  return <PlainText text={JSON.stringify(value ?? null, null, 2)} />;
}
