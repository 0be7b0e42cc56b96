import { LibraryBig } from "lucide-react";

import type { LibraryAgent } from "../api/types";
import { Avatar } from "../ui/Avatar";
import { Copyable } from "../ui/Copyable";
import { EmptyState } from "../ui/EmptyState";
import { ShelfBrowser, type ShelfKind } from "./ShelfBrowser";
import type { Shelf } from "./useShelf";

const LIBRARY_AGENTS: ShelfKind<LibraryAgent> = {
  noun: "library agent",
  label: "Library agents",
  parameter: "agent",
  facets: { domain: ({ domains }) => domains, tier: ({ tier }) => (tier ? [tier] : []) },
  // Once it is active, search counts a library agent as one of the roster.
  scope: ({ domain, tier }) => ({ kind: ["library", "agent"], domain, tier }),
  row: ({ id, description, tier, domains, active }) => ({
    picture: <Avatar id={id} />,
    text: description,
    chips: [tier && `Tier ${tier}`, ...domains],
    mark: active && <span className="chip accented">On the roster</span>,
  }),
  empty: (
    <EmptyState icon={LibraryBig} title="No agents in the library">
      <p>
        Agent files under a folder named <code>library</code> wait here, off the roster, until you
        activate them. Add one to the fleet folder, or scan a project that has some.
      </p>
      <Copyable text="fleetbook serve --scan ~/project" what="command" />
    </EmptyState>
  ),
};

export function AgentShelf(props: { shelf: Shelf<LibraryAgent>; selectedId: string }) {
  return <ShelfBrowser kind={LIBRARY_AGENTS} {...props} />;
}
