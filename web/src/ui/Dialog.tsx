import "./Dialog.css";

import { type ReactNode, useEffect, useId, useRef } from "react";

import { useReturnFocus } from "./useReturnFocus";

interface Props {
  title: string;
  /** The buttons beside Cancel. */
  actions?: ReactNode;
  closeLabel?: string;
  onClose: () => void;
  children: ReactNode;
}

/** A modal question, open for as long as it is rendered. */
export function Dialog({ title, actions, closeLabel = "Cancel", onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useReturnFocus();
  useEffect(() => dialog.current?.showModal(), []);

  return (
    <dialog ref={dialog} className="dialog" aria-labelledby={heading} onClose={onClose}>
      <h2 id={heading}>{title}</h2>
      {children}
      <div className="dialog-actions">
        <button className="button" onClick={() => dialog.current?.close()}>
          {closeLabel}
        </button>
        {actions}
      </div>
    </dialog>
  );
}
