import "./Avatar.css";

interface Props {
  id: string;
  /** The digest of the agent's own image. A new one makes a new address, past the cache. */
  digest?: string | null;
}

/** Other people draw these. In an `img`, an SVG can neither run a script nor load anything. */
export function Avatar({ id, digest }: Props) {
  const address = `/v1/agents/${encodeURIComponent(id)}/avatar${digest ? `?v=${digest}` : ""}`;
  return (
    <img
      className="avatar"
      alt=""
      // Scrolling past thousands of cards must not queue their images ahead of the API's calls.
      loading="lazy"
      fetchPriority="low"
      decoding="async"
      src={address}
    />
  );
}
