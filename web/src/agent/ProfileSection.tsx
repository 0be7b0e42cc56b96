import type { AgentDetail } from "../api/types";
import { formatTime } from "../ui/format";
import { Json } from "../ui/PlainText";
import { Fact, FactSection } from "../ui/Facts";

/** What the agent says of itself. */
export function ProfileSection({ profile }: { profile: AgentDetail["profile"] }) {
  if (!profile) return <FactSection title="Profile" note="It has not described itself yet." />;
  const hasMetadata = Object.keys(profile.metadata ?? {}).length > 0;

  return (
    <FactSection title="Profile" note="What it says of itself. This grants it nothing.">
      <Fact label="Model">{profile.model}</Fact>
      <Fact label="Provider">{profile.provider}</Fact>
      <Fact label="Version">{profile.version}</Fact>
      <Fact label="Registered">{formatTime(profile.registered_at)}</Fact>
      <Fact label="Capabilities">
        {profile.capabilities.length > 0 && (
          <ul className="fact-chips">
            {profile.capabilities.map(({ name, description }, index) => (
              <li key={index} className={description ? "described" : undefined}>
                <span className="chip">{name}</span>{" "}
                {description && <span className="muted">{description}</span>}
              </li>
            ))}
          </ul>
        )}
      </Fact>
      <Fact label="Metadata">{hasMetadata && <Json value={profile.metadata} />}</Fact>
    </FactSection>
  );
}
