import { useFleet } from "../live/LiveFleetProvider";
import { facetValues } from "../roster/filters";
import { useOwnTeams } from "../session/roles";
import { type FormValues, SelectField, SuggestingField } from "../ui/Field";

interface Props {
  hint?: string;
  defaultValue?: string;
  required?: boolean;
}

/** The team that something belongs to. A key of some teams must choose one of them. */
export function TeamField(props: Props) {
  const own = useOwnTeams();
  const field = { label: "Team", name: "team", ...props };
  if (!own) return <Suggesting {...field} placeholder={props.required ? undefined : "Optional"} />;
  return <SelectField {...field} choices={Object.fromEntries(own.map((it) => [it, it]))} />;
}

/** The teams that a new key is confined to. */
export function TeamsField() {
  const own = useOwnTeams();
  return (
    <Suggesting
      label="Teams"
      name="teams"
      placeholder={own?.join(", ") ?? "The whole fleet"}
      hint="Separated by commas. The key sees nothing of other teams."
    />
  );
}

export function teamsFrom(values: FormValues): string[] | undefined {
  const teams = values.list("teams");
  return teams.length > 0 ? teams : undefined;
}

/** The roster's teams are only suggestions, since a declared team may have no agent yet. */
function Suggesting(field: Props & { label: string; name: string; placeholder?: string }) {
  const teams = facetValues(useFleet(({ entries }) => entries) ?? [], "team");
  return <SuggestingField {...field} values={teams} />;
}
