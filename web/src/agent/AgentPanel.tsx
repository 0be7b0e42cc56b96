import { Maximize2 } from "lucide-react";

import { statusOf } from "../live/status";
import { useMay } from "../session/roles";
import { itemPath } from "../ui/address";
import { Avatar } from "../ui/Avatar";
import { Link } from "../ui/Link";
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
  onClose: () => void;
}

/** One agent at a glance, beside a list or a chart. */
export function AgentPanel({ id, onClose }: Props) {
  const may = useMay();
  const { agent, problem } = useAgent(id);

  return (
    <SidePanel
      label="Agent details"
      title={agent?.name ?? id}
      subtitle={agent?.title}
      picture={agent && <Avatar id={id} digest={agent.avatar} />}
      mark={agent && <StatusMark status={statusOf(agent)} />}
      actions={
        agent && (
          <Link className="button" to={itemPath("agents", id)}>
            <Maximize2 /> Open its page
          </Link>
        )
      }
      onClose={onClose}
    >
      {problem && <Notice>{problem}</Notice>}
      {agent && (
        <>
          {may("manage") && <KeyCollection id={id} waiting={agent.key_waiting} />}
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
