import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { CardDetails } from "../agent/CardDetails";
import { CardTraits } from "../agent/CardTraits";
import { Fact, FactSection } from "../ui/Facts";
import { api, errorMessage, hasStatus, unwrap } from "../api/client";
import { useFleet } from "../live/LiveFleetProvider";
import { useMay } from "../session/roles";
import { Avatar } from "../ui/Avatar";
import { Notice } from "../ui/Notice";
import { SidePanel } from "../ui/SidePanel";
import { Activation } from "./Activation";

interface Props {
  id: string;
  onClose: () => void;
}

export function LibraryAgentPanel({ id, onClose }: Props) {
  const may = useMay();
  const cardsVersion = useFleet(({ cardsVersion }) => cardsVersion);
  const connection = useFleet(({ connection }) => connection.state);
  const { data, error } = useQuery({
    queryKey: ["library", "agent", id, cardsVersion],
    queryFn: ({ signal }) =>
      unwrap(api.GET("/v1/library/{id}", { params: { path: { id } }, signal })),
    placeholderData: keepPreviousData,
    enabled: connection !== "lost",
  });
  const agent = hasStatus(error, 404) ? undefined : data;

  return (
    <SidePanel
      label="Agent details"
      title={agent?.name ?? id}
      subtitle={agent?.card?.org?.title}
      picture={agent && <Avatar id={id} />}
      onClose={onClose}
    >
      {error && <Notice>{errorMessage(error)}</Notice>}
      {agent && (
        <>
          <Activation id={id} active={agent.active} allowed={may("administer")} />
          <FactSection title="Card" note={agent.card?.description}>
            <Fact label="Id">
              <code>{id}</code>
            </Fact>
            <Fact label="Role">{agent.card?.role}</Fact>
            <Fact label="Team">{agent.card?.team}</Fact>
            <Fact label="Manager">{agent.card?.org?.reportsTo}</Fact>
            <Fact label="Model">{agent.card?.model}</Fact>
            {agent.card && <CardTraits card={agent.card} />}
          </FactSection>
          <CardDetails view={agent} />
        </>
      )}
    </SidePanel>
  );
}
