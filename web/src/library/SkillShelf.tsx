import { BookOpen } from "lucide-react";

import type { SkillSummary } from "../api/types";
import { Copyable } from "../ui/Copyable";
import { EmptyState } from "../ui/EmptyState";
import { ShelfBrowser, type ShelfKind } from "./ShelfBrowser";
import type { Shelf } from "./useShelf";

const SKILLS: ShelfKind<SkillSummary> = {
  noun: "skill",
  label: "Skills",
  parameter: "skill",
  facets: {
    domain: ({ domain }) => (domain ? [domain] : []),
    cluster: ({ cluster }) => (cluster ? [cluster] : []),
    tag: ({ tags }) => tags,
  },
  scope: ({ domain, cluster, tag }) => ({
    kind: ["skill"],
    domain,
    cluster,
    tag: tag ? [tag] : undefined,
  }),
  row: ({ summary, domain, cluster, tags }) => ({
    text: summary,
    chips: [domain, cluster, ...tags],
  }),
  empty: (
    <EmptyState icon={BookOpen} title="No skills yet">
      <p>
        A skill is a file such as <code>skills/triage/SKILL.md</code>. Add one to the fleet folder,
        or scan a project that has some.
      </p>
      <Copyable text="fleetbook serve --scan ~/project" what="command" />
    </EmptyState>
  ),
};

export function SkillShelf(props: { shelf: Shelf<SkillSummary>; selectedId: string }) {
  return <ShelfBrowser kind={SKILLS} {...props} />;
}
