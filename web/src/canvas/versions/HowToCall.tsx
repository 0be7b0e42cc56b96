import type { Flow } from "../../api/types";
import { Copyable } from "../../ui/Copyable";
import { asFields } from "../document/flow";
import { exampleOf, formOf } from "../document/shapes";

export function HowToCall({ stored: { slug, flow } }: { stored: Flow }) {
  const form = formOf(asFields(flow));
  const text = form ? JSON.stringify(exampleOf(form)) : "Hello";
  const body = JSON.stringify({ to: slug, text });

  return (
    <section className="inspector-section" aria-label="How to call it">
      <h2>
        Call it as <code>{slug}</code>
      </h2>
      <Copyable what="command" text={`fleetbook call ${slug} ${quoted(text)}`} />
      <Copyable
        what="request"
        text={`curl -H "Authorization: Bearer $KEY" ${location.origin}/v1/calls -d ${quoted(body)}`}
      />
      <p className="muted">
        An OpenAI client can use <code>{location.origin}/v1</code>, with <code>{slug}</code> as the
        model. For a key, run <code>fleetbook key create NAME --role caller</code>.
      </p>
    </section>
  );
}

/** A form's choices are anyone's text, and this is pasted into a shell. */
function quoted(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
