import { useQueryString } from "../ui/queryString";

/** Each page's `page` parameter. The roster is the page that has none. */
export const PAGES = [
  { page: "", label: "Agents" },
  { page: "flows", label: "Flows" },
  { page: "library", label: "Library" },
] as const;

/** The canvas has paths of its own, and counts as part of the flows page. */
export function isOnCanvas(): boolean {
  return location.pathname.split("/")[1] === "canvas";
}

export function useCurrentPage() {
  const wanted = useQueryString().get("page");
  if (isOnCanvas()) return "flows";
  return PAGES.find(({ page }) => page === wanted)?.page ?? "";
}
