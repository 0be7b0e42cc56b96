import type { Manifest } from "../api/types";
import { formatTime } from "../ui/format";
import { Fact, FactSection, ListFact } from "../ui/Facts";

/** What the agent's runtime says that it can do. */
export function ManifestSection({ manifest }: { manifest: Manifest }) {
  const { capabilities, probe } = manifest;
  const withState = (wanted: string) =>
    capabilities.filter(({ state }) => state === wanted).map(({ id }) => id);
  const supported = withState("supported");

  return (
    <FactSection
      title="Runtime manifest"
      note={`Supports ${supported.length} of ${capabilities.length} runtime capabilities.`}
    >
      <Fact label="Runtime">
        {manifest.provider} {manifest.providerVersion}, through {manifest.adapter}
      </Fact>
      <Fact label="Probe">
        {probe.state} <span className="muted">({formatTime(probe.probedAt)})</span>
      </Fact>
      <ListFact label="Diagnostics" values={probe.diagnostics} />
      <ListFact label="Models" values={manifest.models} />
      <ListFact label="Supported" values={supported} />
      <ListFact label="Advisory" values={withState("advisory")} />
      <Fact label="Digest">
        <code>{manifest.digest}</code>
      </Fact>
    </FactSection>
  );
}
