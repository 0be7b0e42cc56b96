import "./Page.css";

import { ArrowLeft } from "lucide-react";
import type { ReactNode } from "react";

import { Link } from "./Link";

interface Props {
  title: string;
  /** The list that this page is an item of. */
  parent?: { label: string; to: string };
  picture?: ReactNode;
  /** What stands beside the title. */
  mark?: ReactNode;
  about?: ReactNode;
  actions?: ReactNode;
  /** A `SidePanel`, while one is open. */
  panel?: ReactNode;
  children: ReactNode;
}

export function Page({ title, parent, picture, mark, about, actions, panel, children }: Props) {
  return (
    <div className="page">
      <title>{`${title} · Fleetbook`}</title>
      <main>
        {parent && (
          <Link className="page-parent" to={parent.to}>
            <ArrowLeft /> {parent.label}
          </Link>
        )}
        <header className="page-header">
          {picture}
          <div className="page-title">
            <div className="cluster">
              <h1>{title}</h1>
              {mark}
            </div>
            {about && <p className="muted">{about}</p>}
          </div>
          {actions && <div className="cluster">{actions}</div>}
        </header>
        {children}
      </main>
      {panel}
    </div>
  );
}
