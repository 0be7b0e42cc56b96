import { api, unwrap } from "../api/client";
import { useLive } from "../live/useLive";
import { FormDialog } from "../ui/Action";
import { itemPath, navigate, replaceQuery } from "../ui/address";
import { Field, SelectField, SuggestingField, TextField } from "../ui/Field";

const AUTONOMIES = {
  "": "As the settings say",
  autonomous: "High-risk tasks",
  assisted: "Medium and high-risk tasks",
  manual: "Every task",
};

const MODES = { normal: "In full", eco: "Terse, to save tokens" };

/** What is left empty is not sent, so that the fleet's settings decide it. */
export function StartDialog() {
  const { data } = useLive(["projects"], (signal) => api.GET("/v1/projects", { signal }), {
    on: ["fleet"],
  });
  return (
    <FormDialog
      title="Start a mission"
      verb="Start"
      run={(values) => {
        const body = {
          objective: values.text("objective"),
          project: values.text("project"),
          autonomy: values.choice("autonomy", AUTONOMIES) || undefined,
          mode: values.choice("mode", MODES),
          budget_usd: values.number("budget"),
        };
        return unwrap(api.POST("/v1/missions", { body }));
      }}
      onDone={({ id }) => navigate(itemPath("missions", id))}
      onClose={() => replaceQuery({ new: "" })}
    >
      <TextField label="Objective" name="objective" required />
      <SuggestingField
        label="Project"
        name="project"
        hint="Its name in fleetbook.toml, or its absolute path"
        values={data?.items.map(({ name }) => name) ?? []}
        required
      />
      <SelectField label="Ask me before" name="autonomy" choices={AUTONOMIES} />
      <div className="form-pair">
        <SelectField label="Hand-offs" name="mode" choices={MODES} />
        <Field
          label="Budget in dollars"
          name="budget"
          type="number"
          min={0}
          step="any"
          placeholder="The usual"
        />
      </div>
    </FormDialog>
  );
}
