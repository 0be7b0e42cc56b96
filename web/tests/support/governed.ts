import type { Look } from "./accessible";
import { SMALL_FLEET } from "./cards";

/** Each theme and each width once, since a check takes a second. */
export const TWO_LOOKS: Look[] = [
  ["dark", 320],
  ["light", 1400],
];

export const POLICY = String.raw`
[redaction.patterns]
employee = 'EMP-\d{6}'

[[breakers]]
agents = "chief"
window = "1h"
repeats = 2
`;

/** Two teams, of which one's agent may call the other's, under a policy with a breaker. */
export const GOVERNED_FLEET = {
  "chief.json": { ...SMALL_FLEET["chief.json"], delegates: ["buyer"] },
  "buyer.json": { ...SMALL_FLEET["buyer.json"], allowedTools: ["shop.order"] },
  "policy.toml": POLICY,
};
