import "../library/ShelfList.css";

import type { FlowSummary } from "../api/types";
import { Age } from "../live/Age";
import { Avatar } from "../ui/Avatar";
import { FlowStanding } from "./FlowStanding";

export function FlowList({ flows }: { flows: FlowSummary[] }) {
  return (
    <ul className="shelf-list" aria-label="Flows">
      {flows.map((flow) => (
        <li key={flow.id}>
          <a href={flow.canvas}>
            <Avatar id={flow.agent} />
            <div className="shelf-row">
              <h2 className="truncate">{flow.name}</h2>
              <code className="muted truncate">{flow.slug}</code>
              <span className="shelf-chips">
                <FlowStanding flow={flow} />
              </span>
              <p className="muted">
                {flow.description && `${flow.description} · `}
                Changed <Age of={flow.updated_at} />
              </p>
            </div>
          </a>
        </li>
      ))}
    </ul>
  );
}
