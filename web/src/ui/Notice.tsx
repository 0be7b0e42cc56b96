import "./Notice.css";

import type { ReactNode } from "react";

import { Worded } from "./Worded";

/** Something that went wrong just now. Screen readers announce it as it appears. */
export function Notice({ children }: { children: ReactNode }) {
  return (
    <p className="notice" role="alert">
      {typeof children === "string" ? <Worded message={children} /> : children}
    </p>
  );
}
