import { itemPath } from "../ui/address";
import { Link } from "../ui/Link";
import { useRosterEntry } from "./LiveFleetProvider";

/** An id may be a person's or a mistake, so only one that is on the roster becomes a link. */
export function AgentLink({ id }: { id: string }) {
  const entry = useRosterEntry(id);
  if (!entry) return id;
  return (
    <Link className="plain" to={itemPath("agents", id)}>
      {entry.agent.name}
    </Link>
  );
}

export function AgentName({ id }: { id: string }) {
  return useRosterEntry(id)?.agent.name ?? id;
}

export function AgentLinks({ ids, between = ", " }: { ids: string[]; between?: string }) {
  return ids.map((id, index) => (
    <span key={index}>
      {index > 0 && <span className="muted">{between}</span>}
      <AgentLink id={id} />
    </span>
  ));
}
