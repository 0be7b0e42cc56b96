import { Link } from "../ui/Link";
import { useTask } from "./tasks";

/** A page may have many of these, and a title seldom changes. */
const TITLE_UPDATES = { everyMs: 60_000 };

export function TaskLink({ id }: { id: string }) {
  const { data: task } = useTask(id, TITLE_UPDATES);
  return (
    <Link className="plain" change={{ task: id, note: "" }}>
      {task?.title ?? "A task"}
    </Link>
  );
}
