import "./Navigation.css";

import { usePendingApprovals } from "../approvals/usePendingApprovals";
import { Link } from "../ui/Link";
import { useCurrentPage, usePages } from "./pages";

export function Navigation({ onChoose }: { onChoose: () => void }) {
  const pages = usePages();
  const current = useCurrentPage();
  const groups = [...new Set(pages.map(({ group }) => group))];

  return (
    <nav className="navigation" aria-label="Pages" onClick={onChoose}>
      {groups.map((group) => (
        <div key={group}>
          {group && <p>{group}</p>}
          {pages
            .filter((entry) => entry.group === group)
            .map(({ page, label, icon: Icon }) => (
              <Link
                key={page}
                to={`/${page}`}
                title={label}
                aria-current={page === current?.page ? "page" : undefined}
              >
                <Icon />
                <span>{label}</span> {page === "approvals" && <PendingCount />}
              </Link>
            ))}
        </div>
      ))}
    </nav>
  );
}

function PendingCount() {
  const { items = [], more } = usePendingApprovals();
  if (items.length === 0) return null;
  return (
    <span className="navigation-count">
      {items.length}
      {more && "+"}
    </span>
  );
}
