import type { Session } from "../api/types";
import { statusOf } from "../live/status";
import { mayCollectKeys } from "../session/roles";
import { Avatar } from "../ui/Avatar";
import { Notice } from "../ui/Notice";
import { SidePanel } from "../ui/SidePanel";
import { StatusMark } from "../ui/StatusMark";
import { CardDetails } from "./CardDetails";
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

/** Everything known about one agent. */
export function AgentPanel({ id, session, onClose }: Props) {
  const { agent, problem } = useAgent(id);

  return (
    <SidePanel
      label="Agent details"
      title={agent?.name ?? id}
      subtitle={agent?.title}
      picture={agent && <Avatar id={id} digest={agent.avatar} />}
      mark={agent && <StatusMark status={statusOf(agent)} />}
      onClose={onClose}
    >
      {problem && <Notice>{problem}</Notice>}
      {agent && (
        <>
          {mayCollectKeys(session) && <KeyCollection id={id} waiting={agent.key_waiting} />}
          <PresenceSection agent={agent} />
          <CardSection agent={agent} />
          <CardDetails view={agent} />
          <ProfileSection profile={agent.profile} />
          {agent.profile?.manifest && <ManifestSection manifest={agent.profile.manifest} />}
        </>
      )}
    </SidePanel>
  );
}
