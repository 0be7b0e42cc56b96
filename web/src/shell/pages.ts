import { useQueryString } from "../ui/queryString";

/** Each page's `page` parameter. The roster is the page that has none. */
export const PAGES = [
  { page: "", label: "Agents" },
  { page: "library", label: "Library" },
] as const;

export function useCurrentPage() {
  const wanted = useQueryString().get("page");
  return PAGES.find(({ page }) => page === wanted)?.page ?? "";
}
