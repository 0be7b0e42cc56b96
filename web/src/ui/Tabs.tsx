import "./Tabs.css";

import { useParameter } from "./address";
import { formatCount } from "./format";
import { Link, type Target } from "./Link";

interface Tab extends Target {
  label: string;
  count?: number;
  isCurrent: boolean;
}

/** Links to the views of one page. */
export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }) {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map(({ label, count, isCurrent, ...target }) => (
        <Link key={label} {...target} aria-current={isCurrent}>
          {label} {count !== undefined && <span className="muted">{formatCount(count)}</span>}
        </Link>
      ))}
    </nav>
  );
}

/** The view that the `view` parameter names, by default the first, and tabs that lead to each. */
export function useViews<T extends string>(first: T, ...others: (T | false)[]) {
  const wanted = useParameter("view");
  const labels = [first, ...others.filter((label) => label !== false)];
  const view = labels.find((label) => slugOf(label) === wanted) ?? first;
  const tabs = labels.map((label) => ({
    label,
    isCurrent: label === view,
    to: location.pathname,
    change: { view: label === first ? "" : slugOf(label) },
  }));
  return { view, tabs: labels.length > 1 && <Tabs label="Views" tabs={tabs} /> };
}

function slugOf(label: string): string {
  return label.toLowerCase().replaceAll(" ", "-");
}
