import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { useMay } from "../session/roles";
import { Fact, FactSection, FoldedSection, ListFact } from "../ui/Facts";
import { api, errorMessage, unwrap } from "../api/client";
import type { SkillSummary } from "../api/types";
import { useFleet } from "../live/LiveFleetProvider";
import { Notice } from "../ui/Notice";
import { PlainText } from "../ui/PlainText";
import { SidePanel } from "../ui/SidePanel";

interface Props {
  id: string;
  /** Undefined while they load. */
  skills: SkillSummary[] | undefined;
  onClose: () => void;
}

/** A skill's summary. Its body is fetched only once someone unfolds it. */
export function SkillPanel({ id, skills, onClose }: Props) {
  const skill = skills?.find((skill) => skill.id === id);

  const mayRead = useMay()("readSkills");
  return (
    <SidePanel label="Skill details" title={skill?.name ?? id} onClose={onClose}>
      {skills && !skill && (
        <Notice>There is no skill with this id. It may have been removed.</Notice>
      )}
      {skill && (
        <>
          <FactSection title="Summary" note={skill.summary}>
            <Fact label="Id">
              <code>{id}</code>
            </Fact>
            <Fact label="Domain">{skill.domain}</Fact>
            <Fact label="Cluster">{skill.cluster}</Fact>
            <ListFact label="Tags" values={skill.tags} />
          </FactSection>
          {mayRead && (
            <FoldedSection title="Full text">
              <SkillBody id={id} />
            </FoldedSection>
          )}
        </>
      )}
    </SidePanel>
  );
}

function SkillBody({ id }: { id: string }) {
  const cardsVersion = useFleet(({ cardsVersion }) => cardsVersion);
  const { data, error } = useQuery({
    queryKey: ["skill", id, cardsVersion],
    queryFn: ({ signal }) =>
      unwrap(api.GET("/v1/skills/{id}", { params: { path: { id } }, signal })),
    placeholderData: keepPreviousData,
  });

  if (error) return <Notice>{errorMessage(error)}</Notice>;
  if (!data) return <p className="muted">Loading…</p>;
  if (!data.body) return <p className="muted">The file has nothing below its front matter.</p>;
  return <PlainText text={data.body} />;
}
