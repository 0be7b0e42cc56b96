import "./Page.css";

import type { ReactNode } from "react";

interface Props {
  title: string;
  /** A `SidePanel`, while one is open. */
  panel: ReactNode;
  children: ReactNode;
}

export function Page({ title, panel, children }: Props) {
  return (
    <div className="page">
      <title>{`${title} · Fleetbook`}</title>
      <main>
        <h1 className="visually-hidden">{title}</h1>
        {children}
      </main>
      {panel}
    </div>
  );
}
