import { Plus } from "lucide-react";

import { api, unwrap } from "../api/client";
import { useMay } from "../session/roles";
import { FormAction } from "../ui/Action";
import { useParameter } from "../ui/address";
import { Field, TextField } from "../ui/Field";
import { Page } from "../ui/Page";
import { useViews } from "../ui/Tabs";
import { AllFindings } from "./Findings";
import { Lanes } from "./Lanes";
import { NotePanel } from "./NotePanel";
import { Notes } from "./Notes";
import { TaskPanel } from "./TaskPanel";

export default function BoardPage() {
  const { view, tabs } = useViews("Tasks", "Findings", "Notes");
  const task = useParameter("task");
  const note = useParameter("note");

  return (
    <Page
      title="Board"
      actions={useMay()("writeBoard") && <NewTask />}
      panel={task ? <TaskPanel key={task} id={task} /> : note && <NotePanel key={note} id={note} />}
    >
      {tabs}
      {view === "Tasks" && <Lanes />}
      {view === "Findings" && <AllFindings />}
      {view === "Notes" && <Notes />}
    </Page>
  );
}

function NewTask() {
  return (
    <FormAction
      label="New task"
      icon={Plus}
      look="primary"
      title="New task"
      verb="Create"
      run={(values) => {
        const body = {
          title: values.text("title"),
          description: values.optional("description"),
          tags: values.list("tags"),
        };
        return unwrap(api.POST("/v1/tasks", { body }));
      }}
    >
      <Field label="Title" name="title" required />
      <TextField label="Description" name="description" />
      <Field label="Tags" name="tags" hint="Separated by commas" />
    </FormAction>
  );
}
