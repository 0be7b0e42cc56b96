import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    // The bundle redistributes its libraries, so their notices travel with it.
    license: { fileName: "licenses.txt" },
    modulePreload: { polyfill: false },
    rolldownOptions: {
      // Directives for the React Compiler mean nothing in a finished bundle.
      checks: { moduleLevelDirective: false },
      // The output is committed. Fixed names keep a rebuild to a change of content.
      output: {
        // What most pages share comes in one piece, and not as dozens of tiny requests.
        codeSplitting: {
          groups: [{ name: "shared", test: /lucide-react|src[\\/](styles|ui|live|search)[\\/]/ }],
        },
        entryFileNames: "assets/app.js",
        chunkFileNames: "assets/[name].js",
        assetFileNames: ({ names }) =>
          names.includes("index.css") ? "assets/app.css" : "assets/[name][extname]",
      },
    },
  },
});
