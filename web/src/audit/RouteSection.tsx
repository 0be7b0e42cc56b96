import type { Schemas } from "../api/types";
import { usePolicy } from "../live/usePolicy";
import { Fact, FactSection } from "../ui/Facts";

const TARGETS = {
  human: "a person",
  manager: "the sender’s manager",
  addressee: "the addressee",
  subject_manager: "the subject’s manager",
  dependants: "those that depend on the subject",
};

const list = new Intl.ListFormat("en");

/** The routing rule that decided, as the policy now has it. */
export function RouteSection({ name }: { name: string }) {
  const { data: policy } = usePolicy();
  const route = policy?.routes?.find((route) => route.name === name);
  return (
    <FactSection title="Route">
      <Fact label="Rule">{name}</Fact>
      <Fact label="Because">{route && conditionOf(route)}</Fact>
      <Fact label="Sends to">
        {route &&
          list.format(
            route.to.map((to) => (typeof to === "string" ? TARGETS[to] : `every ${to.type}`)),
          )}
      </Fact>
    </FactSection>
  );
}

function conditionOf({ priority, subtype, sender_type, addressed }: Schemas["Route"]): string {
  const conditions = [
    priority && `its priority is ${priority}`,
    subtype && `its subtype matches ${subtype.join(" or ")}`,
    sender_type && `its sender is a ${sender_type}`,
    addressed != null && (addressed ? "it has an addressee" : "it has no addressee"),
  ].filter((condition) => typeof condition === "string");
  return list.format([...conditions, "no earlier rule matched"]);
}
