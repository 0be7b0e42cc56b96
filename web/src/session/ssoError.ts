const MESSAGES = new Map([
  ["sso_unmapped", "Your account has no role in Fleetbook. Ask an operator to give it one."],
  ["sso_unavailable", "The identity provider cannot be used now. Try again soon, or use a key."],
  ["sso_declined", "The identity provider turned the sign-in down."],
  ["sso_state", "That sign-in took too long, or began in another tab or browser. Try again."],
  ["sso_busy", "Too many sign-ins are under way. Try again in a minute."],
  ["sso_off", "This server has no single sign-on."],
]);

/** The code with which the server sent this browser back from single sign-on, if it failed. */
export function ssoError(): string | null {
  return new URLSearchParams(location.hash.slice(1)).get("sso_error");
}

/** Anyone can write a link, so the code itself is never shown. */
export function ssoErrorMessage(code: string): string {
  return MESSAGES.get(code) ?? "The sign-in failed. An operator finds the cause in the audit log.";
}
