/** How long an enrolment token may last, in seconds. */
export const SHORT_LIFETIMES = {
  "3600": "An hour",
  "86400": "A day",
  "604800": "A week",
  "2592000": "30 days",
};

export const KEY_LIFETIMES = {
  "": "Until it is revoked",
  ...SHORT_LIFETIMES,
  "7776000": "90 days",
  "31536000": "A year",
};
