import { formatCount } from "../ui/format";
import { Notice } from "../ui/Notice";
import { useFleetStatus } from "./useFleetStatus";

/** Says so when most of the fleet has timed out together. */
export function MassSilence() {
  const silence = useFleetStatus()?.mass_silence;
  if (!silence) return null;

  return (
    <Notice>
      <strong>
        {formatCount(silence.silent)} of {formatCount(silence.of)} agents have fallen silent at
        once.
      </strong>{" "}
      Check the network between them and this server before you restart them.
    </Notice>
  );
}
