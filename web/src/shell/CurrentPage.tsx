import { useQuery } from "@tanstack/react-query";
import { Compass, TriangleAlert } from "lucide-react";
import { ErrorBoundary } from "react-error-boundary";

import { usePath } from "../ui/address";
import { EmptyState } from "../ui/EmptyState";
import { Page } from "../ui/Page";
import { type LoadPage, useCurrentPage } from "./pages";

const loadCanvas: LoadPage = () => import("../canvas/CanvasPage");

/** The page that the address names. */
export function CurrentPage() {
  const { page, item } = usePath();
  const entry = useCurrentPage();

  function content() {
    if (!entry) return <NoPage />;
    if (page === "canvas") return <LazyPage name="canvas" load={loadCanvas} />;
    if (!item || !entry.item) return <LazyPage name={entry.label} load={entry.list} />;
    return <LazyPage key={item} name={`${entry.label} item`} load={entry.item} id={item} />;
  }

  return (
    <ErrorBoundary resetKeys={[page, item]} FallbackComponent={PageFailure}>
      {content()}
    </ErrorBoundary>
  );
}

/** Loads a page when it is first wanted. `Suspense` would hold it back for 300 ms. */
function LazyPage({ name, load, id = "" }: { name: string; load: LoadPage; id?: string }) {
  const { data: page } = useQuery({
    queryKey: ["page", name],
    queryFn: load,
    staleTime: Infinity,
    gcTime: Infinity,
    retry: false,
    throwOnError: true,
  });
  return page && <page.default id={id} />;
}

function NoPage() {
  return (
    <Page title="Not available">
      <EmptyState icon={Compass} title="Your role has no page at this address">
        <p>Choose one from the menu, or sign in with another key.</p>
      </EmptyState>
    </Page>
  );
}

/** The likeliest cause is a tab left open while the server was upgraded, which a reload cures. */
function PageFailure() {
  return (
    <main>
      <EmptyState icon={TriangleAlert} title="This page could not be shown">
        <p>The browser’s console has the details.</p>
        <a className="button" href="/">
          Reload the dashboard
        </a>
      </EmptyState>
    </main>
  );
}
