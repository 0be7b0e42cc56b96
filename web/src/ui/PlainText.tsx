import "./PlainText.css";

/** A document from a file, exactly as written. Its Markdown and HTML are never rendered. */
export function PlainText({ text }: { text: string }) {
  return <pre className="plain-text">{text}</pre>;
}
