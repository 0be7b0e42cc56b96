import "./SpanChoice.css";

import { Link } from "../ui/Link";
import { SPAN_NAMES, useSpan } from "./useActivity";

export function SpanChoice() {
  const chosen = useSpan();
  return (
    <nav className="span-choice" aria-label="Span of time">
      {SPAN_NAMES.map((span) => (
        <Link key={span} change={{ span }} aria-current={span === chosen}>
          {span}
        </Link>
      ))}
    </nav>
  );
}
