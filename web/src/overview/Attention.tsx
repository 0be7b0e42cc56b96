import "./Attention.css";

import { CircleCheck } from "lucide-react";

import { When } from "../live/Age";
import { formatCount } from "../ui/format";
import { Link } from "../ui/Link";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Section";
import { Worded } from "../ui/Worded";
import { type Concern, useConcerns } from "./useConcerns";

const MOST_OF_A_KIND = 3;

/** What needs a person now, the most pressing first. */
export function Attention() {
  return (
    <Section title="Needs you">
      <Loaded from={useConcerns()}>
        {(concerns) =>
          concerns.length === 0 ? (
            <p className="all-clear box">
              <CircleCheck /> Nothing needs a person now.
            </p>
          ) : (
            <ul className="attention box">
              {concerns.map((concern) => (
                <Group key={concern.title} concern={concern} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}

function Group({ concern }: { concern: Concern }) {
  const { title, icon: Icon, tone, all, matters, hasMore } = concern;
  return (
    <li data-tone={tone}>
      <Link className="attention-kind" {...all}>
        <span>
          <Icon />
        </span>
        {title}{" "}
        <span className="muted">
          {formatCount(matters.length)}
          {hasMore && "+"}
        </span>
      </Link>
      <ul aria-label={title}>
        {matters.slice(0, MOST_OF_A_KIND).map(({ subject, text, at, target }, index) => (
          <li key={index}>
            <Link {...target}>
              <span className="truncate">
                <strong>{subject}</strong> <Worded message={text} />
              </span>
              {at && <When at={at} />}
            </Link>
          </li>
        ))}
      </ul>
    </li>
  );
}
