import { useQuery } from "@tanstack/react-query";
import { ReactFlowProvider } from "@xyflow/react";
import { Workflow } from "lucide-react";
import { useState } from "react";

import { api, errorMessage, unwrap } from "../api/client";
import { useMay } from "../session/roles";
import { usePath } from "../ui/address";
import { EmptyState } from "../ui/EmptyState";
import { Editor } from "./Editor";

/** `/canvas` draws a new flow, and `/canvas/{id}` opens one. */
export default function CanvasPage() {
  // Read once: the first save changes the address, and must not open the flow anew.
  const [id] = useState(usePath().item);
  const { data: opened, error } = useQuery({
    queryKey: ["flow", id],
    queryFn: ({ signal }) =>
      unwrap(api.GET("/v1/flows/{id}", { params: { path: { id } }, signal })),
    enabled: id !== "",
    staleTime: Infinity,
  });
  const isOperator = useMay()("administer");

  if (!id && !isOperator) return <Unavailable reason="Only an operator can draw a flow." />;
  if (error) return <Unavailable reason={errorMessage(error)} />;
  if (id && !opened) return <p className="page-loading">Loading the canvas…</p>;
  return (
    <ReactFlowProvider>
      <Editor opened={opened} isOperator={isOperator} />
    </ReactFlowProvider>
  );
}

function Unavailable({ reason }: { reason: string }) {
  return (
    <main>
      <EmptyState icon={Workflow} title="The canvas cannot be opened">
        <p>{reason}</p>
        <a className="button" href="/flows">
          See the flows
        </a>
      </EmptyState>
    </main>
  );
}
