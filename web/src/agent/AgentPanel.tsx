import "./AgentPanel.css";

import { X } from "lucide-react";
import { useEffect, useEffectEvent, useRef } from "react";

import type { Session } from "../api/types";
import { statusOf } from "../live/status";
import { mayCollectKeys } from "../session/roles";
import { Notice } from "../ui/Notice";
import { StatusMark } from "../ui/StatusMark";
import { AuthoritySection } from "./AuthoritySection";
import { CardSection } from "./CardSection";
import { KeyCollection } from "./KeyCollection";
import { ManifestSection } from "./ManifestSection";
import { PresenceSection } from "./PresenceSection";
import { ProfileSection } from "./ProfileSection";
import { useAgent } from "./useAgent";

interface Props {
  id: string;
  session: Session;
  onClose: () => void;
}

/** Everything known about one agent. It is not modal: the roster beside it stays usable. */
export function AgentPanel({ id, session, onClose }: Props) {
  const { agent, problem } = useAgent(id);
  const heading = useRef<HTMLHeadingElement>(null);

  const closeOnEscape = useEffectEvent((event: KeyboardEvent) => {
    // In the search box, Escape clears the text.
    if (event.key === "Escape" && !(event.target instanceof HTMLInputElement)) onClose();
  });
  useEffect(() => {
    heading.current?.focus({ preventScroll: true });
    const listener = (event: KeyboardEvent) => closeOnEscape(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);

  return (
    <aside className="agent-panel" aria-label="Agent details" tabIndex={0}>
      <header>
        <div>
          <h2 ref={heading} tabIndex={-1}>
            {agent?.name ?? id}
          </h2>
          {agent?.title && <p className="muted">{agent.title}</p>}
        </div>
        {agent && <StatusMark status={statusOf(agent)} />}
        <button className="icon-button" aria-label="Close" title="Close (Esc)" onClick={onClose}>
          <X />
        </button>
      </header>
      {problem && <Notice>{problem}</Notice>}
      {agent && (
        <>
          {mayCollectKeys(session) && <KeyCollection id={id} waiting={agent.key_waiting} />}
          <PresenceSection agent={agent} />
          <CardSection agent={agent} />
          {agent.card && <AuthoritySection card={agent.card} />}
          <ProfileSection profile={agent.profile} />
          {agent.profile?.manifest && <ManifestSection manifest={agent.profile.manifest} />}
        </>
      )}
    </aside>
  );
}
