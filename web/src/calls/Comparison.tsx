import { api } from "../api/client";
import { useLive } from "../live/useLive";
import { Diff } from "../ui/Diff";
import { formatCost, formatElapsed, formatTokens, formatWord } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Section";
import { Stats } from "../ui/Stats";
import type { Call } from "./calls";

/** A replay that has ended, beside its original. */
export function Comparison({ id }: { id: string }) {
  const comparison = useLive(
    ["comparison", id],
    (signal) => api.GET("/v1/executions/{id}/comparison", { params: { path: { id } }, signal }),
    { on: [] },
  );
  return (
    <Section title="Compared with the original">
      <Loaded from={comparison}>
        {({ original, replay, is_same_text, diff }) => {
          const both = (figureOf: (call: Call) => string) => (
            <>
              {figureOf(replay)} <small>was {figureOf(original)}</small>
            </>
          );
          return (
            <>
              <Stats
                figures={{
                  State: both(({ state }) => formatWord(state)),
                  Took: both(({ duration_ms }) => formatElapsed(duration_ms)),
                  Tokens: both(({ usage }) => formatTokens(usage)),
                  Cost: both(({ cost_usd }) => formatCost(cost_usd)),
                }}
              />
              {is_same_text ? (
                <p className="muted">The answers are the same.</p>
              ) : (
                <Diff text={diff} />
              )}
            </>
          );
        }}
      </Loaded>
    </Section>
  );
}
