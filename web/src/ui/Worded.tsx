/** A message of the server's, with the names that it puts in backticks set as code. */
export function Worded({ message }: { message: string }) {
  return message
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 === 0 ? part : <code key={index}>{part}</code>));
}
