// The ledger names a task by its id, and a person knows it by its title.

import { get } from "./api.js";

const titles = new Map();

/** Give each line the title of its task, where the task file still has it. */
export async function addTaskTitles(lines) {
  const idOf = (line) => line.payload?.task_id;
  const unknown = lines.map(idOf).filter((id) => typeof id === "string" && !titles.has(id));
  if (unknown.length > 0) {
    const { items } = await get("tasks", { limit: 200 }).catch(() => ({ items: [] }));
    for (const id of unknown) titles.set(id, undefined);
    for (const task of items) titles.set(task.id, task.title);
  }
  return lines.map((line) => ({ ...line, taskTitle: titles.get(idOf(line)) }));
}
