import "./Copyable.css";

import { Check, Copy } from "lucide-react";
import { useEffect, useRef, useState } from "react";

const CONFIRMATION_MS = 2000;

/** A command or a key, with a button that copies it. `what` names it for screen readers. */
export function Copyable({ text, what }: { text: string; what: string }) {
  const code = useRef<HTMLElement>(null);
  const [copied, setCopied] = useState(false);

  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), CONFIRMATION_MS);
    return () => clearTimeout(timer);
  }, [copied]);

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
    } catch {
      // Plain HTTP beyond loopback has no clipboard. Selected, the text is one keystroke away.
      if (code.current) getSelection()?.selectAllChildren(code.current);
    }
  }

  return (
    <div className="copyable">
      <code ref={code}>{text}</code>
      <button className="icon-button" aria-label={`Copy ${what}`} onClick={() => void copy()}>
        {copied ? <Check /> : <Copy />}
      </button>
      <span className="visually-hidden" aria-live="polite">
        {copied && "Copied"}
      </span>
    </div>
  );
}
