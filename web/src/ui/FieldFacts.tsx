import { Json } from "./PlainText";
import { Fact } from "./Facts";

/** Fields of any shape, under the names that their file gave them. An address is never a link. */
export function FieldFacts({ fields }: { fields: Record<string, unknown> }) {
  return Object.entries(fields).map(([name, value]) => (
    <Fact key={name} label={name}>
      <FieldValue value={value} />
    </Fact>
  ));
}

function FieldValue({ value }: { value: unknown }) {
  if (typeof value === "string" && value) return value;
  if (typeof value !== "object" || value === null) return <code>{JSON.stringify(value)}</code>;
  if (Array.isArray(value) && value.length > 0 && value.every((item) => typeof item === "string")) {
    return (
      <ul className="fact-lines">
        {value.map((line, index) => (
          <li key={index}>{line}</li>
        ))}
      </ul>
    );
  }
  return <Json value={value} />;
}
