/** A fleet may have thousands of anything, and typing narrows the list. */
const MOST_SUGGESTIONS = 50;

interface Props {
  /** What its input names as `list`. */
  id: string;
  options: { value: string; label?: string }[];
  /** Only the options whose value or label has this are offered. */
  typed?: string;
}

/** What a text input offers, though it takes any text. */
export function Suggestions({ id, options, typed = "" }: Props) {
  const wanted = typed.toLowerCase();
  const matches = options.filter(({ value, label = "" }) =>
    `${value} ${label}`.toLowerCase().includes(wanted),
  );
  return (
    <datalist id={id}>
      {matches.slice(0, MOST_SUGGESTIONS).map(({ value, label }) => (
        <option key={value} value={value} label={label} />
      ))}
    </datalist>
  );
}
