import ignore, { type Ignore } from "ignore";

import { Failure } from "../api/client";

// A plan is right only if it is of the files that a server would read, so these follow
// crates/formats/src/folder/walk.rs.
const DOCUMENT = /\.(jsonc?|ya?ml|toml|md|markdown)$/i;
const TOOL_FOLDER =
  /^\.(agents?|claude|codex|copilot|cursor|factory|fleetbook|gemini|github|kiro|opencode|qwen|well-known|windsurf)$/;
const PACKAGE_FOLDER = /^(node_modules|bower_components|site-packages|__pycache__|worktrees)$/;
const BUILD_FOLDER = /^(target|build|dist|out|vendor|venv|coverage)$/;
const AGENTS_FOLDER = /^(agents?|sub-?agents|fiches|library|chatmodes|droids)$/i;
/** Each overrules those after it, whatever folders they are in. */
const IGNORE_FILES = [".fleetbookignore", ".ignore", ".gitignore"];

export function folderName(picked: File[]): string {
  return picked[0]?.webkitRelativePath.split("/")[0] ?? "";
}

/** The text of each file that a server would read in a picked folder, by its path there. */
export async function readFolder(picked: File[]): Promise<Record<string, string>> {
  const files = picked
    .map((file) => ({ file, parts: file.webkitRelativePath.split("/").slice(1) }))
    .filter(({ parts }) => isWalked(folderName(picked), parts.slice(0, -1)));

  const rules = new Map<string, Ignore>();
  for (const { file, parts } of files.filter(({ file }) => IGNORE_FILES.includes(file.name))) {
    rules.set(parts.join("/"), ignore({ ignorecase: false }).add(await read(file)));
  }

  const documents = files.filter(
    ({ file: { name }, parts }) =>
      DOCUMENT.test(name) && !isHidden(name) && !isIgnored(parts, rules),
  );
  if (documents.length === 0) {
    throw new Failure("That folder has no JSON, YAML, TOML or Markdown file.");
  }
  const texts = documents.map(
    async ({ file, parts }) => [parts.join("/"), await read(file)] as const,
  );
  return Object.fromEntries(await Promise.all(texts));
}

function read(file: File): Promise<string> {
  return file.text().catch(() => {
    throw new Failure(`${file.webkitRelativePath} cannot be read. Choose the folder again.`);
  });
}

function isHidden(name: string): boolean {
  return (name.startsWith(".") && !TOOL_FOLDER.test(name)) || name.endsWith("~");
}

/** Below a folder of agents, a build folder's name is a team's. */
function isWalked(root: string, folders: string[]): boolean {
  return folders.every((name, depth) => {
    if (isHidden(name) || PACKAGE_FOLDER.test(name)) return false;
    return (
      !BUILD_FOLDER.test(name) ||
      [root, ...folders.slice(0, depth)].some((it) => AGENTS_FOLDER.test(it))
    );
  });
}

/** Whether the file is ignored, or any folder above it. */
function isIgnored(parts: string[], rules: Map<string, Ignore>): boolean {
  return parts.some((_, last) => {
    const slash = last < parts.length - 1 ? "/" : "";
    for (const name of IGNORE_FILES) {
      for (let depth = last; depth >= 0; depth--) {
        const own = rules.get([...parts.slice(0, depth), name].join("/"));
        const verdict = own?.test(parts.slice(depth, last + 1).join("/") + slash);
        if (verdict?.ignored || verdict?.unignored) return verdict.ignored;
      }
    }
    return false;
  });
}
