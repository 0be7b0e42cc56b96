import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { env } from "node:process";

/** How the tests and the benchmark start the system's Chromium. */
export const LAUNCH_OPTIONS = {
  executablePath: chromiumPath(),
  args: ["--disable-gpu", "--disable-quic"],
};

function chromiumPath() {
  const folders = (env.PATH ?? "").split(delimiter);
  const path =
    env.CHROMIUM ??
    ["chromium", "chromium-browser"]
      .flatMap((name) => folders.map((folder) => join(folder, name)))
      .find(existsSync);
  if (!path) throw new Error("No chromium on PATH. Install it, or set CHROMIUM to its path.");
  return path;
}
