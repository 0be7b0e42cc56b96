import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

const QUERY =
  ":matches(CallExpression[callee.name=/^use(Live|Item|Paged|WholeList)$/], Property[key.name='queryFn'])";
const READ = "CallExpression[callee.object.name='api'][callee.property.name='GET']";

export default defineConfig(
  globalIgnores(["dist", "test-results", "playwright-report", "src/api/schema.d.ts"]),
  js.configs.recommended,
  {
    files: ["**/*.{ts,tsx}"],
    extends: [typescript.configs.strictTypeChecked, typescript.configs.stylisticTypeChecked],
    languageOptions: {
      parserOptions: {
        project: ["tsconfig.json", "tests/tsconfig.json"],
        tsconfigRootDir: import.meta.dirname,
      },
    },
    rules: {
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
  },
  {
    files: ["src/**/*.{ts,tsx}"],
    extends: [reactHooks.configs.flat.recommended],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: "[name=/^(dangerouslySetInnerHTML|innerHTML|outerHTML|insertAdjacentHTML)$/]",
          message: "Agents supply much of what the dashboard shows, so render it only as text.",
        },
        {
          selector: `${QUERY} ${READ}:not(:has(Property[key.name='signal']))`,
          message: "Pass the query's `signal`, so that the request ends when its page is left.",
        },
      ],
    },
  },
);
