import "./LibraryPage.css";

import type { Session } from "../api/types";
import { formatCount } from "../ui/format";
import { Page } from "../ui/Page";
import { QueryLink } from "../ui/QueryLink";
import { pushQuery, useQueryString } from "../ui/queryString";
import { AgentShelf } from "./AgentShelf";
import { LibraryAgentPanel } from "./LibraryAgentPanel";
import { SkillPanel } from "./SkillPanel";
import { SkillShelf } from "./SkillShelf";
import { useLibraryAgents, useSkills } from "./useShelf";

/** Agents that wait off the roster, and skills. */
export function LibraryPage({ session }: { session: Session }) {
  const query = useQueryString();
  const onSkills = query.get("shelf") === "skills";
  const selectedId = query.get(onSkills ? "skill" : "agent") ?? "";
  const agents = useLibraryAgents();
  const skills = useSkills();
  const close = () => pushQuery({ agent: "", skill: "" });

  const panel = onSkills ? (
    <SkillPanel key={selectedId} id={selectedId} skills={skills.items} onClose={close} />
  ) : (
    <LibraryAgentPanel key={selectedId} id={selectedId} session={session} onClose={close} />
  );
  const tabs = [
    { label: "Agents", shelf: "", count: agents.items?.length, current: !onSkills },
    { label: "Skills", shelf: "skills", count: skills.items?.length, current: onSkills },
  ];

  return (
    <Page title="Library" panel={selectedId && panel}>
      <div className="library-heading">
        <nav aria-label="Shelves">
          {tabs.map(({ label, shelf, count, current }) => (
            <QueryLink
              key={label}
              fresh
              change={{ page: "library", shelf, q: query.get("q") ?? "" }}
              aria-current={current}
            >
              {label} <span className="muted">{count !== undefined && formatCount(count)}</span>
            </QueryLink>
          ))}
        </nav>
        <p className="muted">
          {onSkills
            ? "Instructions that an agent loads when it needs them."
            : "These agents stay off the roster until they are activated."}
        </p>
      </div>
      {onSkills ? (
        <SkillShelf shelf={skills} selectedId={selectedId} />
      ) : (
        <AgentShelf shelf={agents} selectedId={selectedId} />
      )}
    </Page>
  );
}
