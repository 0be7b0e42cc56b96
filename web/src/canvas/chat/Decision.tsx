import { useState } from "react";

/** Answers the question of a `human` step. */
export function Decision({ onDecide }: { onDecide: (approve: boolean, reason: string) => void }) {
  const [feedback, setFeedback] = useState("");
  return (
    <div className="composer decision" role="group" aria-label="Your decision">
      <textarea
        className="field"
        aria-label="Feedback"
        placeholder="Feedback, if you have any"
        // It takes the place of the field that had the focus.
        autoFocus
        rows={1}
        value={feedback}
        onChange={(event) => setFeedback(event.target.value)}
      />
      <button className="button" onClick={() => onDecide(false, feedback.trim())}>
        No
      </button>
      <button className="button primary" onClick={() => onDecide(true, feedback.trim())}>
        Yes
      </button>
    </div>
  );
}
