import { Page } from "../ui/Page";
import { Tabs } from "../ui/Tabs";
import { pushQuery, useQueryString } from "../ui/address";
import { AgentShelf } from "./AgentShelf";
import { LibraryAgentPanel } from "./LibraryAgentPanel";
import { SkillPanel } from "./SkillPanel";
import { SkillShelf } from "./SkillShelf";
import { useLibraryAgents, useSkills } from "./useShelf";

/** Agents that wait off the roster, and skills. */
export default function LibraryPage() {
  const query = useQueryString();
  const onSkills = query.get("shelf") === "skills";
  const selectedId = query.get(onSkills ? "skill" : "agent") ?? "";
  const agents = useLibraryAgents();
  const skills = useSkills();
  const close = () => pushQuery({ agent: "", skill: "" });

  const panel = onSkills ? (
    <SkillPanel key={selectedId} id={selectedId} skills={skills.items} onClose={close} />
  ) : (
    <LibraryAgentPanel key={selectedId} id={selectedId} onClose={close} />
  );
  const shelf = (shelf: string) => ({ to: "/library", change: { shelf, q: query.get("q") ?? "" } });
  const tabs = [
    { label: "Agents", count: agents.items?.length, isCurrent: !onSkills, ...shelf("") },
    { label: "Skills", count: skills.items?.length, isCurrent: onSkills, ...shelf("skills") },
  ];

  return (
    <Page
      title="Library"
      about={
        onSkills
          ? "Instructions that an agent loads when it needs them."
          : "These agents stay off the roster until they are activated."
      }
      panel={selectedId && panel}
    >
      <Tabs label="Shelves" tabs={tabs} />
      {onSkills ? (
        <SkillShelf shelf={skills} selectedId={selectedId} />
      ) : (
        <AgentShelf shelf={agents} selectedId={selectedId} />
      )}
    </Page>
  );
}
