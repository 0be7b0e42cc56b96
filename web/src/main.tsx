import "@fontsource-variable/inter/wght.css";
import "./styles/tokens.css";
import "./styles/base.css";

import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";

import { isRefusal } from "./api/client";
import { App } from "./shell/App";
import { restoreTheme } from "./shell/theme";

const queries = new QueryClient({
  defaultOptions: {
    // The server is often on this very computer, so the browser's "offline" says nothing about it.
    // Nothing is kept unobserved: the next person to sign in may be allowed to see less.
    queries: {
      networkMode: "always",
      gcTime: 0,
      retry: (failures, error) => failures < 2 && !isRefusal(error),
    },
    mutations: { networkMode: "always", gcTime: 0 },
  },
});

const root = document.getElementById("root");
if (!root) throw new Error("index.html has no #root element");

restoreTheme();
createRoot(root).render(
  <StrictMode>
    <QueryClientProvider client={queries}>
      <App />
    </QueryClientProvider>
  </StrictMode>,
);
