import "./EmptyState.css";

import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

import { Copyable } from "./Copyable";

interface Props {
  icon: LucideIcon;
  title: string;
  /** What to run so that there is something to show. */
  command?: string;
  children: ReactNode;
}

export function EmptyState({ icon: Icon, title, command, children }: Props) {
  return (
    <div className="empty-state">
      <span className="empty-state-icon">
        <Icon />
      </span>
      <h2>{title}</h2>
      {children}
      {command && <Copyable text={command} what="command" />}
    </div>
  );
}
