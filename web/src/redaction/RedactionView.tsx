import { api, errorMessage, unwrap } from "../api/client";
import type { Schemas } from "../api/types";
import { usePolicy } from "../live/usePolicy";
import { useMay } from "../session/roles";
import { Fact, FactSection, ListFact } from "../ui/Facts";
import { FormValues, TextField } from "../ui/Field";
import { formatCount, formatWord } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Notice } from "../ui/Notice";
import { PlainText } from "../ui/PlainText";
import { Section } from "../ui/Section";
import { useAction } from "../ui/useAction";

const KINDS: Record<Schemas["DataKind"], string> = {
  secret: "Secrets",
  email: "Email addresses",
  phone: "Phone numbers",
  card: "Card numbers",
  iban: "IBANs",
};

/** What policy redacts and where, and a place to try it. */
export function RedactionView() {
  const policy = usePolicy();
  return (
    <div className="split">
      {useMay()("readFleet") && (
        <Section title="Policy">
          <Loaded from={policy}>{({ redaction }) => <Rules {...redaction} />}</Loaded>
        </Section>
      )}
      <Section title="Try it">
        <Trial />
      </Section>
    </div>
  );
}

function Rules({ kinds, patterns = {}, shown, stored, forward = [] }: Schemas["Redaction"]) {
  return (
    <div className="box">
      <FactSection title="What is sought">
        <ListFact label="Built in" values={kinds?.map((it) => KINDS[it])} whenEmpty="Nothing" />
        {Object.entries(patterns).map(([name, pattern]) => (
          <Fact key={name} label={name}>
            <code>{pattern}</code>
          </Fact>
        ))}
      </FactSection>
      <FactSection title="Where it is redacted">
        <Fact label="Shown">
          {shown ? "In logs, events and exports, and to viewers and approvers" : "Nowhere"}
        </Fact>
        <ListFact label="Stored" values={stored?.map(formatWord)} whenEmpty="Nowhere" />
        <Fact label="Forwarded">
          {forward.length === 0
            ? "Nowhere"
            : forward.map((rule, index) => <p key={index}>{describeForwarding(rule)}</p>)}
        </Fact>
        <Fact label="Set in">
          <code>[redaction]</code> of <code>policy.toml</code>
        </Fact>
      </FactSection>
    </div>
  );
}

function describeForwarding({ agents, tools, models, kinds }: Schemas["ForwardRedaction"]): string {
  const recipients = Object.entries({ agents, tools, models })
    .filter(([, names]) => names.length > 0)
    .map(([sort, names]) => `the ${sort} ${names.join(", ")}`);
  return `To ${recipients.join("; ")}${kinds?.length ? ` (${kinds.join(", ")})` : ""}`;
}

/** The text stays out of the address, since it may be a secret. */
function Trial() {
  const { start, isPending, error, result } = useAction((text: string) =>
    unwrap(api.POST("/v1/redaction", { body: { text } })),
  );
  return (
    <div className="box facts">
      <form
        className="form"
        onSubmit={(event) => {
          event.preventDefault();
          start(new FormValues(event.currentTarget).text("text"));
        }}
      >
        <TextField
          label="Text"
          name="text"
          placeholder="Write to ada@example.com about card 4242 4242 4242 4242."
          hint="Nothing is stored."
          spellCheck={false}
          required
        />
        <div>
          <button className="button primary" aria-disabled={isPending}>
            Redact
          </button>
        </div>
      </form>
      {error && <Notice>{errorMessage(error)}</Notice>}
      <div className="stack tight" role="status" aria-label="Result">
        {result && (
          <>
            <PlainText text={result.text} />
            <p className="muted">{describeFinds(result.spans)}</p>
          </>
        )}
      </div>
    </div>
  );
}

function describeFinds(spans: Schemas["RedactedSpan"][]): string {
  const counts = new Map<string, number>();
  for (const { kind } of spans) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  const finds = [...counts].map(([kind, count]) => `${kind} (${formatCount(count)})`);
  return finds.length > 0 ? `Found: ${finds.join(", ")}.` : "Nothing was found.";
}
