import { Compass, TriangleAlert } from "lucide-react";
import { lazy, Suspense } from "react";
import { ErrorBoundary } from "react-error-boundary";

import { usePath } from "../ui/address";
import { EmptyState } from "../ui/EmptyState";
import { Page } from "../ui/Page";
import { useCurrentPage } from "./pages";

const CanvasPage = lazy(() => import("../canvas/CanvasPage"));

/** The page that the address names. Each is loaded when it is first wanted. */
export function CurrentPage() {
  const { page, item } = usePath();
  const entry = useCurrentPage();

  function content() {
    if (page === "canvas") return <CanvasPage />;
    if (!entry) return <NoPage />;
    return item && entry.Item ? <entry.Item key={item} id={item} /> : <entry.List />;
  }

  return (
    <ErrorBoundary resetKeys={[page, item]} FallbackComponent={PageFailure}>
      <Suspense>{content()}</Suspense>
    </ErrorBoundary>
  );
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
