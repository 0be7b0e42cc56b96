import { Copyable } from "./Copyable";

/** A key, for the only time that it is shown. */
export function Secret({ secret }: { secret: string }) {
  return (
    <>
      <p>
        <strong>Copy this key now.</strong> It cannot be shown again. Programs read it from{" "}
        <code>FLEETBOOK_KEY</code>.
      </p>
      <Copyable text={secret} what="key" />
    </>
  );
}
