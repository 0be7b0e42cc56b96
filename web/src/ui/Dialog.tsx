import "./Dialog.css";

import { type ReactNode, useEffect, useId, useRef } from "react";

interface Props {
  title: string;
  /** The buttons beside Cancel. */
  actions: ReactNode;
  onClose: () => void;
  children: ReactNode;
}

/** A modal question, open for as long as it is rendered. */
export function Dialog({ title, actions, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useEffect(() => dialog.current?.showModal(), []);

  return (
    <dialog ref={dialog} className="dialog" aria-labelledby={heading} onClose={onClose}>
      <h2 id={heading}>{title}</h2>
      {children}
      <div className="dialog-actions">
        <button className="button" onClick={() => dialog.current?.close()}>
          Cancel
        </button>
        {actions}
      </div>
    </dialog>
  );
}
