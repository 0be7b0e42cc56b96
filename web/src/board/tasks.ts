import { api } from "../api/client";
import type { operations } from "../api/schema";
import type { Schemas } from "../api/types";
import { useItem } from "../live/useItem";
import { type LiveOptions, usePaged } from "../live/useLive";

export type Task = Schemas["TaskView"];
export type TaskFilters = NonNullable<operations["task_list"]["parameters"]["query"]>;

export const TASK_UPDATES: LiveOptions = { on: ["task", "claim", "board"] };

const TASKS_AT_A_TIME = 20;

export function useTasks(filters: TaskFilters) {
  return usePaged(
    ["tasks", filters],
    (paging, signal) =>
      api.GET("/v1/tasks", { params: { query: { ...paging, ...filters } }, signal }),
    { ...TASK_UPDATES, limit: TASKS_AT_A_TIME },
  );
}

export function useTask(id: string, options = TASK_UPDATES) {
  return useItem(
    "task",
    id,
    (signal) => api.GET("/v1/tasks/{id}", { params: { path: { id } }, signal }),
    options,
  );
}
