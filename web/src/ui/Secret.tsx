import { Copyable } from "./Copyable";

interface Props {
  secret: string;
  /** Where its program looks for it. */
  variables?: string[] | undefined;
}

/** A key, for the only time that it is shown. */
export function Secret({ secret, variables = ["FLEETBOOK_KEY"] }: Props) {
  return (
    <>
      <p>
        <strong>Copy this key now.</strong> It cannot be shown again. Programs read it from{" "}
        {variables.map((name, place) => (
          <span key={name}>
            {place > 0 && " or "}
            <code>{name}</code>
          </span>
        ))}
        .
      </p>
      <Copyable text={secret} what="key" />
    </>
  );
}
